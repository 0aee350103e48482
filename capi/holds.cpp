// Locks, semaphores and elections.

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

using covey::recipes::LockMode;

// A hold with an empty name stores the client's holder_name.
constexpr covey::BytesView kDefaultName;

covey_status covey_lock_acquire(covey_client* client, const char* path, size_t path_size,
                                int64_t timeout_ms, int32_t flags, covey_queue* queue, int64_t tag,
                                covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::allow_flags(flags, COVEY_LOCK_SHARED);
    const LockMode mode = flags == COVEY_LOCK_SHARED ? LockMode::shared : LockMode::exclusive;
    capi::start_recipe<capi::Hold>(client, timeout_ms, target, &Recipes::lock,
                                   capi::view_of(path, path_size), mode, kDefaultName);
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
