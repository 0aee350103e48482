#include "capi/call.hpp"

#include <optional>
#include <utility>
#include <variant>

#include "capi/watcher.hpp"
#include "core/client/recursive_delete.hpp"
#include "core/recipes/session_pin.hpp"

namespace covey::capi {

Call& Call::watched_by(covey_watcher* watcher) {
  if (watcher != nullptr) {
    const auto found = use(watcher);
    require(found->context == context_ && found->state_listener == client::SessionListenerId{},
            "the watcher belongs to another client, or is a state watcher");
    options_.watcher = found->node_watcher;
  }
  return *this;
}

Call& Call::fenced_by(covey_hold* hold) {
  if (hold != nullptr) {
    fence_ = use(hold);
    require(fence_->context == context_, "the hold belongs to another client");
  }
  return *this;
}

void Call::start(Request::Kind kind, auto begin) {
  context_->start(kind, target_, [&](Core& core, Request& request) {
    if (Outcome held = fence_ ? fence_->check(&core) : Outcome{}; held.ok()) {
      begin(core, request);
    } else {
      context_->finish(request, {std::move(held)});
    }
  });
}

void Call::create_with_parents(const client::op::Create& create) {
  start(Request::Kind::write, [&](Core& core, Request& request) {
    const auto options = fence_ ? client::CallOptions{.fence = core.recipes.fence_of(fence_->id),
                                                      .session = core.client.session().id}
                                : client::CallOptions{};
    const auto parents = std::make_shared<Outcome>();
    core.client.create_parents(create.path, protocol::CreateMode::persistent, options,
                               [parents](client::Reply&& reply) { *parents = std::move(reply); });
    send(core, request, create,
         [parents, finish = context_->completion_for(request)](client::Reply&& reply) {
           const bool explained = reply.status == Status::no_node && !parents->ok();
           finish(explained ? client::Reply{*parents} : std::move(reply));
         });
  });
}

void Call::delete_recursively(const client::op::Remove& removal) {
  start(Request::Kind::write, [&](Core& core, Request& request) {
    const auto submit = [&core, fence = fence_ ? std::optional(fence_->id) : std::nullopt,
                         began_in = recipes::SessionPin()](const client::Operation& step,
                                                           client::Completion done) mutable {
      const SessionId pinned = began_in.pin(core.client);
      const bool removes = std::holds_alternative<client::op::Remove>(step);
      if (fence && removes) {
        core.recipes.submit_fenced(*fence, step, {}, std::move(done));
      } else {
        core.client.submit(step, {.session = removes ? pinned : SessionId{}}, std::move(done));
      }
    };
    const auto branch = std::make_shared<client::RecursiveDelete>(
        removal, submit, context_->completion_for(request));
    request.cancel = [branch](Core& later) { later.client.defer([branch] { branch->cancel(); }); };
    branch->start();
  });
}

void Call::submit(Request::Kind kind, const client::Operation& operation) {
  start(kind, [&](Core& core, Request& request) {
    send(core, request, operation, context_->completion_for(request));
  });
}

void Call::send(Core& core, Request& request, const client::Operation& operation,
                client::Completion done) const {
  const client::CallId call =
      fence_ ? core.recipes.submit_fenced(fence_->id, operation, options_, std::move(done))
             : core.client.submit(operation, options_, std::move(done));
  request.cancel = [call](Core& later) { later.client.cancel(call); };
}

}  // namespace covey::capi
