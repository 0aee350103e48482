// Writing a config value, either outright or as an update of the stored value.

#include <memory>
#include <string>

#include "capi/recipe.hpp"

namespace covey::capi {
namespace {

// The object behind a covey_update. The client's lock guards `expected`.
struct Update : recipes::ConfigUpdate {
  std::shared_ptr<ClientContext> context;
};

void start_config_write(const Update& update, BytesView json, std::int64_t timeout_ms,
                        const RequestTarget& target) {
  update.context->start(Request::Kind::write, target, [&](Core& core, Request& request) {
    const auto id =
        core.recipes.set_config(update.path, json, update.expected,
                                {timeout_of(timeout_ms), outcome_to(request)}, update.session);
    request.cancel = [id](Core& later) { later.recipes.close(id); };
  });
}

}  // namespace

template <>
struct ObjectOf<covey_update> : std::type_identity<Update> {};

}  // namespace covey::capi

covey_status covey_config_set(covey_client* client, const char* path, size_t path_size,
                              const char* json, size_t json_size, int32_t expected,
                              int64_t timeout_ms, covey_queue* queue, int64_t tag,
                              covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    const int64_t version = expected == COVEY_CONFIG_MISSING ? covey::recipes::kNoConfig : expected;
    const auto context = capi::use(client);
    const capi::Update update{{std::string(capi::view_of(path, path_size)), version}, context};
    capi::start_config_write(update, capi::view_of(json, json_size), timeout_ms, target);
  });
}

covey_status covey_update_create(covey_client* client, const char* path, size_t path_size,
                                 covey_update** out_update) {
  return capi::produce(out_update, [&] {
    const auto update = std::make_shared<capi::Update>();
    update->path = capi::view_of(path, path_size);
    update->context = capi::use(client);
    update->session = static_cast<covey::SessionId>(covey_client_session_id(client));
    return capi::publish<covey_update>(update);
  });
}

covey_status covey_update_read(covey_update* update, covey_queue* queue, int64_t tag,
                               covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    const auto found = capi::use(update);
    found->context->start(RequestKind::read, target, [&](auto& core, auto& request) {
      const auto call = core.recipes.read_config(found, found->context->completion_for(request));
      request.cancel = [call](capi::Core& later) { later.client.cancel(call); };
    });
  });
}

covey_status covey_update_write(covey_update* update, const char* json, size_t json_size,
                                covey_queue* queue, int64_t tag, covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::start_config_write(*capi::use(update), capi::view_of(json, json_size), 0, target);
  });
}

void covey_update_release(covey_update* update) {
  capi::release(update, [](const capi::Update& /*released*/) {});
}
