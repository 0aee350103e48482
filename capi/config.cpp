// Writing a config value, either outright or as an update of the stored value, and the everyday
// writes that take several steps.

#include <memory>
#include <string>
#include <utility>

#include "capi/recipe.hpp"

namespace covey::capi {
namespace {

// The object behind a covey_update. The client's lock guards all but `path` and `context`.
struct Update : recipes::ConfigUpdate {
  std::shared_ptr<ClientContext> context;
};

recipes::ConfigFormat format_of(std::int32_t flags) {
  allow_flags(flags, COVEY_CONFIG_BYTES);
  return flags == COVEY_CONFIG_BYTES ? recipes::ConfigFormat::bytes : recipes::ConfigFormat::json;
}

// Returns zero for NULL.
recipes::RecipeId fence_id(covey_hold* fence, const ClientContext& context) {
  if (fence == nullptr) {
    return {};
  }
  const auto hold = use(fence);
  require(hold->context.get() == &context, "the hold belongs to another client");
  return hold->id;
}

recipes::OnStarted node_to(client::Completion done) {
  return [done = std::move(done)](const recipes::StartResult& result) {
    done({{result.status, result.detail}, {}, result.data, result.stat});
  };
}

}  // namespace

template <>
struct ObjectOf<covey_update> : std::type_identity<Update> {};

}  // namespace covey::capi

using covey::client::Completion;

covey_status covey_config_set(covey_client* client, const char* path, size_t path_size,
                              const char* json, size_t json_size, int32_t expected,
                              int64_t timeout_ms, covey_queue* queue, int64_t tag,
                              covey_request** out_request) {
  return covey_config_write(client, path, path_size, json, json_size, expected, 0, nullptr,
                            timeout_ms, queue, tag, out_request);
}

covey_status covey_config_write(covey_client* client, const char* path, size_t path_size,
                                const char* data, size_t data_size, int32_t expected, int32_t flags,
                                covey_hold* fence, int64_t timeout_ms, covey_queue* queue,
                                int64_t tag, covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    const int64_t version = expected == COVEY_CONFIG_MISSING ? covey::recipes::kNoConfig : expected;
    const auto context = capi::use(client);
    const covey::recipes::ConfigWriteOptions options{capi::format_of(flags),
                                                     capi::fence_id(fence, *context)};
    const auto node = capi::view_of(path, path_size);
    const auto value = capi::view_of(data, data_size);
    capi::start_job(*context, RequestKind::write, target, [&](Recipes& recipes, Completion done) {
      return recipes.set_config(node, value, version,
                                {capi::timeout_of(timeout_ms), capi::node_to(std::move(done))},
                                options);
    });
  });
}

covey_status covey_client_put(covey_client* client, const char* path, size_t path_size,
                              const char* data, size_t data_size, covey_hold* fence,
                              covey_queue* queue, int64_t tag, covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    const auto context = capi::use(client);
    const auto hold = capi::fence_id(fence, *context);
    const auto node = capi::view_of(path, path_size);
    const auto value = capi::data_of(data, data_size);
    capi::start_job(*context, RequestKind::write, target, [&](Recipes& recipes, Completion done) {
      return recipes.put(node, value, hold, {covey::Duration{}, capi::node_to(std::move(done))});
    });
  });
}

covey_status covey_client_ensure_path(covey_client* client, const char* path, size_t path_size,
                                      covey_queue* queue, int64_t tag,
                                      covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    const auto context = capi::use(client);
    const auto node = capi::view_of(path, path_size);
    capi::start_job(*context, RequestKind::write, target, [&](Recipes& recipes, Completion done) {
      return recipes.ensure_path(node, {covey::Duration{}, capi::node_to(std::move(done))});
    });
  });
}

covey_status covey_update_create(covey_client* client, const char* path, size_t path_size,
                                 covey_update** out_update) {
  return capi::produce(out_update, [&] {
    const auto update = std::make_shared<capi::Update>();
    update->path = capi::view_of(path, path_size);
    update->context = capi::use(client);
    update->options.session = static_cast<covey::SessionId>(covey_client_session_id(client));
    return capi::publish<covey_update>(update);
  });
}

covey_status covey_update_configure(covey_update* update, int32_t flags, covey_hold* fence) {
  return capi::guarded([&] {
    const auto found = capi::use(update);
    const auto format = capi::format_of(flags);
    const auto hold = capi::fence_id(fence, *found->context);
    found->context->with_core([&](capi::Core* /*core*/) {
      found->options.format = format;
      found->options.fence = hold;
    });
  });
}

covey_status covey_update_read(covey_update* update, covey_queue* queue, int64_t tag,
                               covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    const auto found = capi::use(update);
    capi::start_job(*found->context, RequestKind::read, target,
                    [&](Recipes& recipes, Completion done) {
                      return recipes.read_config(found, capi::node_to(std::move(done)));
                    });
  });
}

covey_status covey_update_write(covey_update* update, const char* json, size_t json_size,
                                covey_queue* queue, int64_t tag, covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    const auto found = capi::use(update);
    const auto value = capi::view_of(json, json_size);
    capi::start_job(*found->context, RequestKind::write, target,
                    [&](Recipes& recipes, Completion done) {
                      return recipes.write_config(found, value, capi::node_to(std::move(done)));
                    });
  });
}

void covey_update_release(covey_update* update) {
  capi::release(update, [](const capi::Update& /*released*/) {});
}
