// Registrations, kept nodes and the views of services.

#include <memory>
#include <utility>

#include "capi/objects.hpp"
#include "capi/view.hpp"
#include "core/os/system.hpp"
#include "core/recipes/picker.hpp"

namespace covey::capi {
namespace {

struct Registration : Recipe {};

struct ServiceView final : View {
  void update(const recipes::View& source) override {
    View::update(source);
    picker.view_changed();
  }

  recipes::Picker picker{os::random_bits()};
};

std::string_view root_of(const char* root, std::size_t root_size) {
  return root_size > 0 ? view_of(root, root_size) : recipes::kRegistryRoot;
}

std::shared_ptr<ServiceView> use_service(covey_view* view) {
  auto service = std::dynamic_pointer_cast<ServiceView>(use(view));
  require(service != nullptr, "the view is not of a service");
  return service;
}

}  // namespace

template <>
struct ObjectOf<covey_registration> : std::type_identity<Registration> {};

namespace {

// Starts a request that changes a registration. `method` is the member of recipes::Recipes that
// makes the change.
void start_change(covey_registration* handle, const RequestTarget& target, auto method,
                  const auto& change) {
  const auto registration = use(handle);
  registration->context->start(Request::Kind::write, target, [&](Core& core, Request& request) {
    const recipes::OnOutcome done = outcome_to(request);
    (core.recipes.*method)(registration->id, change, done);
    request.cancel = [done](Core& later) {
      later.client.defer([done] {
        done({Status::outcome_unknown, "the request was cancelled, but the change goes on"});
      });
    };
  });
}

}  // namespace
}  // namespace covey::capi

covey_status covey_registry_register(covey_client* client, const char* root, size_t root_size,
                                     const covey_instance* instance, int64_t timeout_ms,
                                     covey_queue* queue, int64_t tag, covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    covey::recipes::Instance stamped = capi::required(capi::unwrap(instance));
    stamped.registered = covey::os::wall_time();
    capi::start_recipe<capi::Registration>(client, timeout_ms, target, &Recipes::register_instance,
                                           capi::root_of(root, root_size), stamped);
  });
}

covey_status covey_client_keep(covey_client* client, const char* path, size_t path_size,
                               const char* data, size_t data_size, int64_t timeout_ms,
                               covey_queue* queue, int64_t tag, covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::start_recipe<capi::Registration>(client, timeout_ms, target, &Recipes::keep,
                                           capi::view_of(path, path_size),
                                           capi::view_of(data, data_size));
  });
}

covey_status covey_request_take_registration(covey_request* request,
                                             covey_registration** out_registration) {
  return capi::take_recipe(request, out_registration);
}

covey_status covey_registration_set_data(covey_registration* registration, const char* data,
                                         size_t data_size, covey_queue* queue, int64_t tag,
                                         covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::start_change(registration, target, &Recipes::set_kept_data,
                       capi::view_of(data, data_size));
  });
}

covey_status covey_registration_update(covey_registration* registration, const covey_instance* meta,
                                       int32_t enabled, covey_queue* queue, int64_t tag,
                                       covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::require(enabled >= COVEY_UNCHANGED && enabled <= 1, "enabled is not 1, 0 or -1");
    covey::recipes::InstanceUpdate update;
    if (meta != nullptr) {
      update.meta = capi::unwrap(meta)->meta;
    }
    if (enabled != COVEY_UNCHANGED) {
      update.enabled = enabled == 1;
    }
    capi::start_change(registration, target, &Recipes::update_instance, update);
  });
}

covey_status covey_registration_report_health(covey_registration* registration,
                                              int64_t healthy_for_ms, covey_queue* queue,
                                              int64_t tag, covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::start_change(registration, target, &Recipes::report_health,
                       capi::timeout_of(healthy_for_ms));
  });
}

covey_status covey_registration_withdraw(covey_registration* registration, covey_queue* queue,
                                         int64_t tag, covey_request** out_request) {
  return capi::request_on(registration, RequestKind::end, queue, tag, out_request,
                          capi::close_recipe);
}

void covey_registration_release(covey_registration* registration) {
  capi::release(registration, &capi::Recipe::abandon);
}

covey_status covey_registry_services(covey_client* client, const char* root, size_t root_size,
                                     covey_queue* queue, int64_t tag, covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    const std::string_view where = capi::root_of(root, root_size);
    capi::start_job(*capi::use(client), RequestKind::read, target,
                    [&](Recipes& recipes, covey::client::Completion done) {
                      return recipes.list_services(where, std::move(done));
                    });
  });
}

covey_status covey_registry_watch(covey_client* client, const char* root, size_t root_size,
                                  const char* name, size_t name_size, int64_t timeout_ms,
                                  covey_queue* queue, int64_t tag, covey_request** out_request) {
  return capi::with_target(queue, tag, out_request, [&](const capi::RequestTarget& target) {
    capi::start_recipe<capi::ServiceView>(client, timeout_ms, target, &Recipes::watch_service,
                                          capi::root_of(root, root_size),
                                          capi::view_of(name, name_size));
  });
}

covey_status covey_view_pick(covey_view* view, int32_t strategy, const char* key, size_t key_size,
                             covey_instance** out_instance) {
  using covey::recipes::Instance;
  return capi::guarded([&]() -> covey_status {
    auto& out = capi::cleared(out_instance);
    capi::require(strategy >= COVEY_PICK_IN_TURN && strategy <= COVEY_PICK_BY_KEY,
                  "the strategy is unknown");
    const std::string_view chosen_key = capi::view_of(key, key_size);
    const auto service = capi::use_service(view);
    std::unique_ptr<Instance> copy;
    service->context->with_core([&](capi::Core* /*core*/) {
      if (const Instance* picked = service->picker.pick(
              service->current(), static_cast<covey::recipes::Strategy>(strategy), chosen_key,
              covey::os::now())) {
        copy = std::make_unique<Instance>(*picked);
      }
    });
    out = reinterpret_cast<covey_instance*>(copy.release());
    return out != nullptr ? COVEY_OK : COVEY_NO_NODE;
  });
}

covey_status covey_view_mark_down(covey_view* view, const char* id, size_t id_size,
                                  int64_t duration_ms) {
  return capi::guarded([&] {
    const std::string_view instance = capi::view_of(id, id_size);
    const auto service = capi::use_service(view);
    const covey::Instant until =
        covey::client::after(covey::os::now(), capi::timeout_of(duration_ms));
    service->context->with_core([&](capi::Core*) { service->picker.mark_down(instance, until); });
  });
}
