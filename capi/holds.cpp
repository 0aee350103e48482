// Locks, semaphores and elections.

#include "capi/recipe.hpp"
#include "core/base/text.hpp"

namespace covey::capi {
namespace {

// `launch(recipes, path, start, lost)` returns the hold's id.
template <typename Launch>
covey_status start_hold(covey_client* client, const char* path, std::size_t path_size,
                        std::int64_t timeout_ms, const RequestTarget& ticket, Launch launch) {
  const auto where = view_of(path, path_size);
  start_recipe<Hold>(client, timeout_ms, ticket, [&](auto& all, auto start, const auto& hold) {
    return launch(all, where, std::move(start),
                  [hold](const Outcome& loss) { hold->session->tell(hold->awaiting_loss, loss); });
  });
  return COVEY_OK;
}

}  // namespace

void Hold::close(Core* core, Request* request) {
  const Outcome held = given_up ? Outcome{} : check(core);
  given_up = true;
  session->tell(awaiting_loss, held.ok() ? check(core) : held);
  if (request != nullptr && (core == nullptr || session->shutting_down())) {
    session->finish(*request, {held});
  } else {
    Recipe::close(core, request);
  }
}

Outcome Hold::check(Core* core) const {
  if (given_up) {
    return {Status::lock_lost, "the hold has been released"};
  }
  return core != nullptr
             ? core->recipes.check(id)
             : Outcome{Status::lock_lost, text("the hold was lost: {}", session->ending().detail)};
}

}  // namespace covey::capi

namespace capi = covey::capi;
using covey::recipes::LockMode;

covey_status covey_lock_acquire(covey_client* client, const char* path, size_t path_size,
                                int64_t timeout_ms, int32_t flags, covey_queue* queue, int64_t tag,
                                covey_request** out_request) {
  return capi::guarded([&] {
    const capi::RequestTarget ticket(queue, tag, out_request);
    capi::allow_flags(flags, COVEY_LOCK_SHARED);
    const LockMode mode = flags == COVEY_LOCK_SHARED ? LockMode::shared : LockMode::exclusive;
    return capi::start_hold(client, path, path_size, timeout_ms, ticket,
                            [&](auto& all, auto where, auto start, const auto& lost) {
                              return all.lock(where, mode, {}, std::move(start), lost);
                            });
  });
}

covey_status covey_semaphore_acquire(covey_client* client, const char* path, size_t path_size,
                                     int32_t permits, int64_t timeout_ms, covey_queue* queue,
                                     int64_t tag, covey_request** out_request) {
  return capi::guarded([&] {
    return capi::start_hold(client, path, path_size, timeout_ms, {queue, tag, out_request},
                            [&](auto& all, auto where, auto start, const auto& lost) {
                              return all.semaphore(where, permits, {}, std::move(start), lost);
                            });
  });
}

covey_status covey_election_lead(covey_client* client, const char* path, size_t path_size,
                                 const char* name, size_t name_size, int64_t timeout_ms,
                                 covey_queue* queue, int64_t tag, covey_request** out_request) {
  return capi::guarded([&] {
    const capi::RequestTarget ticket(queue, tag, out_request);
    const auto candidate = capi::view_of(name, name_size);
    return capi::start_hold(client, path, path_size, timeout_ms, ticket,
                            [&](auto& all, auto where, auto start, const auto& lost) {
                              return all.lead(where, candidate, std::move(start), lost);
                            });
  });
}

covey_status covey_request_take_hold(covey_request* request, covey_hold** out_hold) {
  return capi::take_product(request, out_hold);
}

int64_t covey_hold_token(covey_hold* hold) {
  const auto found = capi::find(hold);
  return found ? found->token : 0;
}

covey_status covey_hold_check(covey_hold* hold) {
  return capi::guarded([&] {
    const auto checked = capi::use(hold);
    capi::Status status = capi::Status::lock_lost;
    checked->session->with_core([&](capi::Core* core) { status = checked->check(core).status; });
    return covey::raw(status);
  });
}

covey_status covey_hold_await_loss(covey_hold* hold, covey_queue* queue, int64_t tag,
                                   covey_request** out_request) {
  return capi::guarded([&] {
    const capi::RequestTarget ticket(queue, tag, out_request);
    const auto watched = capi::use(hold);
    capi::Session& session = *watched->session;
    session.start_even_if_stopped(capi::Request::Kind::wait, ticket,
                                  [&](capi::Core* core, capi::Request& request) {
                                    const capi::Outcome held = watched->check(core);
                                    if (held.ok()) {
                                      session.enlist(request, watched->awaiting_loss);
                                      session.enlist_for_shutdown(request);
                                    } else {
                                      session.finish(request, {held});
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
