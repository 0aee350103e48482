#include "capi/objects.hpp"
#include "capi/recipe.hpp"

covey_status covey_request_wait(covey_request* request, int64_t timeout_ms) {
  return capi::guarded([&]() -> covey_status {
    const auto awaited = capi::use(request);
    if (!awaited->done && !capi::has_passed(timeout_ms)) {
      awaited->context->wait(*awaited, capi::timeout_of(timeout_ms));
    }
    return awaited->done ? covey::raw(awaited->reply.status) : COVEY_PENDING;
  });
}

void covey_request_cancel(covey_request* request) {
  capi::guarded([&] {
    const auto unwanted = capi::use(request);
    unwanted->context->with_core(
        [&](capi::Core* core) { unwanted->context->cancel(core, *unwanted); });
  });
}

const covey_result* covey_request_result(covey_request* request) {
  const auto found = capi::find(request);
  return found && found->done ? capi::wrap<covey_result>(&found->reply) : nullptr;
}

void covey_request_release(covey_request* request) {
  capi::release(request, [](capi::Request& released) {
    if (released.kind != capi::Request::Kind::wait) {
      return;
    }
    released.context->with_core([&](capi::Core* core) {
      if (const auto recipe = std::exchange(released.recipe, {})) {
        recipe->discard(core);
      } else {
        released.context->cancel(core, released);
      }
    });
  });
}
