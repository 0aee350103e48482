// The code that all recipes share, and the barrier.

#include "capi/recipe.hpp"

namespace covey::capi {
namespace {

struct Barrier : Recipe {};

}  // namespace

template <>
struct ObjectOf<covey_barrier> : std::type_identity<Barrier> {};

void Recipe::close(Core* core, Request* request) {
  if (core != nullptr) {
    core->recipes.close(id, request != nullptr ? outcome_to(*request) : recipes::OnOutcome{});
  } else if (request != nullptr) {
    context->finish(*request, {});
  }
}

void Recipe::abandon() {
  context->with_core([this](Core* core) { close(core, nullptr); });
}

recipes::OnOutcome outcome_to(Request& request) {
  return [finish = request.context->completion_for(request)](const Outcome& outcome) {
    finish({outcome});
  };
}

}  // namespace covey::capi

covey_status covey_barrier_enter(covey_client* client, const char* path, size_t path_size,
                                 int32_t parties, int64_t timeout_ms, covey_queue* queue,
                                 int64_t tag, covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::start_recipe<capi::Barrier>(client, timeout_ms, target, &Recipes::enter_barrier,
                                      capi::view_of(path, path_size), parties);
  });
}

covey_status covey_request_take_barrier(covey_request* request, covey_barrier** out_barrier) {
  return capi::take_recipe(request, out_barrier);
}

covey_status covey_barrier_leave(covey_barrier* barrier, int64_t timeout_ms, covey_queue* queue,
                                 int64_t tag, covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    const auto member = capi::use(barrier);
    member->context->start(RequestKind::end, target, [&](capi::Core& core, capi::Request& request) {
      core.recipes.leave_barrier(member->id, capi::timeout_of(timeout_ms),
                                 capi::outcome_to(request));
      request.cancel = [id = member->id](capi::Core& later) { later.recipes.close(id); };
    });
  });
}

void covey_barrier_release(covey_barrier* barrier) {
  capi::release(barrier, &capi::Recipe::abandon);
}
