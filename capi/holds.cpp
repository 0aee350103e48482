// Locks, semaphores and elections.

#include "capi/recipe.hpp"
#include "core/base/text.hpp"

namespace covey::capi {
namespace {

// `launch(recipes, path, start, lost)` returns the hold's id.
template <typename Launch>
covey_status start_hold(covey_client* client, const char* path, std::size_t path_size,
                        std::int64_t timeout_ms, const RequestTarget& target, Launch launch) {
  const auto where = view_of(path, path_size);
  start_recipe<Hold>(client, timeout_ms, target, [&](auto& recipes, auto start, const auto& hold) {
    return launch(recipes, where, std::move(start), [hold](const Outcome& loss) {
      hold->context->finish_all(hold->awaiting_loss, loss);
    });
  });
  return COVEY_OK;
}

}  // namespace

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

namespace capi = covey::capi;
using covey::recipes::LockMode;

covey_status covey_lock_acquire(covey_client* client, const char* path, size_t path_size,
                                int64_t timeout_ms, int32_t flags, covey_queue* queue, int64_t tag,
                                covey_request** out_request) {
  return capi::guarded([&] {
    const capi::RequestTarget target(queue, tag, out_request);
    capi::allow_flags(flags, COVEY_LOCK_SHARED);
    const LockMode mode = flags == COVEY_LOCK_SHARED ? LockMode::shared : LockMode::exclusive;
    return capi::start_hold(client, path, path_size, timeout_ms, target,
                            [&](auto& recipes, auto where, auto start, const auto& lost) {
                              return recipes.lock(where, mode, {}, std::move(start), lost);
                            });
  });
}

covey_status covey_semaphore_acquire(covey_client* client, const char* path, size_t path_size,
                                     int32_t permits, int64_t timeout_ms, covey_queue* queue,
                                     int64_t tag, covey_request** out_request) {
  return capi::guarded([&] {
    return capi::start_hold(client, path, path_size, timeout_ms, {queue, tag, out_request},
                            [&](auto& recipes, auto where, auto start, const auto& lost) {
                              return recipes.semaphore(where, permits, {}, std::move(start), lost);
                            });
  });
}

covey_status covey_election_lead(covey_client* client, const char* path, size_t path_size,
                                 const char* name, size_t name_size, int64_t timeout_ms,
                                 covey_queue* queue, int64_t tag, covey_request** out_request) {
  return capi::guarded([&] {
    const capi::RequestTarget target(queue, tag, out_request);
    const auto candidate = capi::view_of(name, name_size);
    return capi::start_hold(client, path, path_size, timeout_ms, target,
                            [&](auto& recipes, auto where, auto start, const auto& lost) {
                              return recipes.lead(where, candidate, std::move(start), lost);
                            });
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
  return capi::guarded([&] {
    const capi::RequestTarget target(queue, tag, out_request);
    const auto watched = capi::use(hold);
    capi::ClientContext& context = *watched->context;
    context.start_even_if_stopped(capi::Request::Kind::wait, target,
                                  [&](capi::Core* core, capi::Request& request) {
                                    const capi::Outcome held = watched->check(core);
                                    if (held.ok()) {
                                      context.add_waiter(request, watched->awaiting_loss);
                                      context.add_shutdown_waiter(request);
                                    } else {
                                      context.finish(request, {held});
                                    }
                                  });
  });
}

covey_status covey_hold_unlock(covey_hold* hold, covey_queue* queue, int64_t tag,
                               covey_request** out_request) {
  return capi::close_recipe(hold, queue, tag, out_request);
}

void covey_hold_release(covey_hold* hold) {
  capi::release(hold, &capi::Recipe::abandon);
}
