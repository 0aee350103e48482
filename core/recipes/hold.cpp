#include "core/recipes/hold.hpp"

#include <algorithm>
#include <utility>

#include "core/base/text.hpp"

namespace covey::recipes {
namespace {

using client::State;

// Many holds are released within this time, and so never pay for a watch on their own node.
constexpr Milliseconds kWatchOwnNodeDelay{10};

bool is_before_deadline(State state) {
  return state == State::connected || state == State::suspended;
}

}  // namespace

Hold::Hold(Jobs& jobs, std::string_view kind, std::string_view path, OnOutcome lost)
    : Job(jobs, kind, path), on_lost_(std::move(lost)) {}

void Hold::grant(std::vector<std::string> nodes, SessionId session, StartResult started) {
  started.node = nodes.front();
  unwatched_nodes_ = nodes;
  granted_nodes_ = std::move(nodes);
  session_ = session;
  succeed(std::move(started));
  Hold::on_session();
}

Task<> Hold::await_release_or_loss() {
  if (loss_.ok()) {
    wake_after(kWatchOwnNodeDelay);
    co_await await_change();
  }
  while (!stopped() && loss_.ok()) {
    // The replies are not awaited, so a release need not wait for them.
    for (const std::string& node : std::exchange(unwatched_nodes_, {})) {
      watch_node(node);
    }
    co_await await_change();
  }
}

Task<> Hold::await_close() {
  while (!closed()) {
    co_await await_change_even_if_stopped();
  }
}

void Hold::watch_node(const std::string& node) {
  const client::CallOptions options{.timeout = client::kForever,
                                    .watcher = watcher(),
                                    .session = session_,
                                    .may_see_later_writes = true};
  client().submit(op::GetData{node}, options, [this, self = shared_from_this()](Reply&& reply) {
    if (!reply.ok() && !stopped() && !granted_nodes_.empty()) {
      mark_lost(reply.status == Status::no_node ? kNodeGone : std::string_view(reply.detail));
      wake();
    }
  });
}

void Hold::on_event(const client::WatchEvent& event) {
  if (stopped() || std::ranges::count(granted_nodes_, event.path) == 0) {
    return;
  }
  unwatched_nodes_.emplace_back(event.path);
  if (event.type == client::EventType::deleted) {
    mark_lost(kNodeGone);
  }
}

bool Hold::is_live(SessionId session) const {
  const client::Session& current = client().session();
  return is_before_deadline(current.state) && current.id == session;
}

void Hold::on_session() {
  if (!granted_nodes_.empty() && !is_live(session_)) {
    const client::Session& session = client().session();
    mark_lost(is_before_deadline(session.state) ? kNodeGone
                                                : std::string_view(session.reason.detail));
  }
}

void Hold::mark_lost(std::string_view why) {
  if (!loss_.ok()) {
    return;
  }
  loss_ = {Status::lock_lost, text("{} was lost: {}", description(), why)};
  client().defer([this, self = shared_from_this()] {
    if (!closed() && on_lost_) {
      std::exchange(on_lost_, {})(loss_);
    }
  });
}

Outcome Hold::check() const {
  if (!loss_.ok()) {
    return loss_;
  }
  if (granted_nodes_.empty() || client().now() >= client().session_deadline()) {
    return {Status::lock_lost, text("{} is not held", description())};
  }
  return {};
}

client::CallId Hold::submit_fenced(const client::Operation& request, client::CallOptions options,
                                   client::Completion done) {
  options.fence = granted_nodes_;
  options.session = session_;
  return client().submit(request, options, [done = std::move(done)](Reply&& reply) {
    if (reply.status == Status::session_expired) {
      reply.status = Status::lock_lost;
    }
    if (done) {
      done(std::move(reply));
    }
  });
}

Outcome Recipes::check(RecipeId hold) const {
  const auto found = jobs_->find<Hold>(hold);
  return found ? found->check() : Outcome{Status::lock_lost, "the hold has been released"};
}

std::span<const std::string> Recipes::fence_of(RecipeId hold) const {
  const auto found = jobs_->find<Hold>(hold);
  return found ? found->granted_nodes() : std::span<const std::string>{};
}

client::CallId Recipes::submit_fenced(RecipeId hold, const client::Operation& request,
                                      client::CallOptions options, client::Completion done) {
  Outcome held = check(hold);
  if (held.ok()) {
    return jobs_->find<Hold>(hold)->submit_fenced(request, options, std::move(done));
  }
  jobs_->report_later(std::move(done), std::move(held));
  return {};
}

}  // namespace covey::recipes
