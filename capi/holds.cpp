// Locks, semaphores and elections.

#include <ranges>
#include <string>
#include <vector>

#include "capi/recipe.hpp"
#include "core/base/text.hpp"

namespace covey::capi {

void Hold::await_loss(Core* core, Request& request) {
  if (const Outcome held = check(core); held.ok()) {
    context->add_waiter(request, awaiting_loss);
    context->add_shutdown_waiter(request);
  } else {
    context->finish(request, {held});
  }
}

void Hold::close(Core* core, Request* request) {
  const Outcome held = released ? Outcome{} : check(core);
  released = true;
  context->finish_all(awaiting_loss, held.ok() ? check(core) : held);
  if (request != nullptr && (core == nullptr || context->shutting_down())) {
    context->finish(*request, {held});
  } else {
    Recipe::close(core, request);
  }
}

Outcome Hold::check(Core* core) const {
  if (released) {
    return {Status::lock_lost, "the hold has been released"};
  }
  return core != nullptr ? core->recipes.check(id)
                         : Outcome{Status::lock_lost,
                                   text("the hold was lost: {}", context->stop_reason().detail)};
}

}  // namespace covey::capi

namespace {

using covey::recipes::LockMode;

static_assert(COVEY_CONTENDER_HOLDS == covey::recipes::kContenderHolds);
static_assert(COVEY_CONTENDER_SHARED == covey::recipes::kContenderShared);

// A hold with an empty name stores the client's holder_name.
constexpr covey::BytesView kDefaultName;

LockMode lock_mode(int32_t flags) {
  capi::allow_flags(flags, COVEY_LOCK_SHARED);
  return flags == COVEY_LOCK_SHARED ? LockMode::shared : LockMode::exclusive;
}

}  // namespace

covey_status covey_lock_acquire(covey_client* client, const char* path, size_t path_size,
                                int64_t timeout_ms, int32_t flags, covey_queue* queue, int64_t tag,
                                covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::start_recipe<capi::Hold>(client, timeout_ms, target, &Recipes::lock,
                                   capi::view_of(path, path_size), lock_mode(flags), kDefaultName);
  });
}

covey_status covey_lock_acquire_all(covey_client* client, const char* paths, size_t paths_size,
                                    const char* name, size_t name_size, int64_t owner,
                                    int64_t timeout_ms, int32_t flags, covey_queue* queue,
                                    int64_t tag, covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    std::vector<std::string> list;
    for (const auto path : std::views::split(capi::view_of(paths, paths_size), '\0')) {
      list.emplace_back(path.begin(), path.end());
    }
    capi::start_recipe<capi::Hold>(client, timeout_ms, target, &Recipes::lock_all, list,
                                   lock_mode(flags), capi::view_of(name, name_size),
                                   covey::recipes::OwnerId{owner});
  });
}

covey_status covey_semaphore_acquire(covey_client* client, const char* path, size_t path_size,
                                     int32_t permits, int64_t timeout_ms, covey_queue* queue,
                                     int64_t tag, covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::start_recipe<capi::Hold>(client, timeout_ms, target, &Recipes::semaphore,
                                   capi::view_of(path, path_size), permits, kDefaultName);
  });
}

covey_status covey_election_lead(covey_client* client, const char* path, size_t path_size,
                                 const char* name, size_t name_size, int64_t timeout_ms,
                                 covey_queue* queue, int64_t tag, covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::start_recipe<capi::Hold>(client, timeout_ms, target, &Recipes::lead,
                                   capi::view_of(path, path_size), capi::view_of(name, name_size));
  });
}

covey_status covey_request_take_hold(covey_request* request, covey_hold** out_hold) {
  return capi::take_recipe(request, out_hold);
}

covey_status covey_lock_contenders(covey_client* client, const char* path, size_t path_size,
                                   covey_queue* queue, int64_t tag, covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    const auto context = capi::use(client);
    const auto listed = capi::view_of(path, path_size);
    context->start(RequestKind::wait, target, [&](capi::Core& core, capi::Request& request) {
      const auto id = core.recipes.list_contenders(listed, {}, context->completion_for(request));
      request.cancel = [id](capi::Core& later) { later.recipes.close(id); };
    });
  });
}

int64_t covey_hold_token(covey_hold* hold) {
  const auto found = capi::find(hold);
  return found ? found->token : 0;
}

covey_status covey_hold_check(covey_hold* hold) {
  return capi::guarded([&] {
    const auto checked = capi::use(hold);
    capi::Status status = capi::Status::lock_lost;
    checked->context->with_core([&](capi::Core* core) { status = checked->check(core).status; });
    return covey::raw(status);
  });
}

covey_status covey_hold_await_loss(covey_hold* hold, covey_queue* queue, int64_t tag,
                                   covey_request** out_request) {
  return capi::request_on(hold, RequestKind::wait, queue, tag, out_request,
                          &capi::Hold::await_loss);
}

covey_status covey_hold_unlock(covey_hold* hold, covey_queue* queue, int64_t tag,
                               covey_request** out_request) {
  return capi::request_on(hold, RequestKind::end, queue, tag, out_request, capi::close_recipe);
}

void covey_hold_release(covey_hold* hold) {
  capi::release(hold, &capi::Recipe::abandon);
}
