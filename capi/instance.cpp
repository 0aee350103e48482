#include <utility>

#include "capi/objects.hpp"

namespace {

using capi::c_string;
using capi::field;
using capi::unwrap;
using covey::recipes::Instance;

const std::pair<const std::string, std::string>* meta(const covey_instance* instance,
                                                      size_t index) {
  return capi::element(field(unwrap(instance), &Instance::meta), index);
}

}  // namespace

covey_status covey_instance_create(const char* name, size_t name_size, const char* id,
                                   size_t id_size, const char* address, size_t address_size,
                                   int32_t port, covey_instance** out_instance) {
  return capi::produce(out_instance, [&] {
    capi::require(std::in_range<std::uint16_t>(port), "the port is not from 0 to 65535");
    return reinterpret_cast<covey_instance*>(
        new Instance{.name = std::string(capi::view_of(name, name_size)),
                     .id = std::string(capi::view_of(id, id_size)),
                     .address = std::string(capi::view_of(address, address_size)),
                     .port = static_cast<std::uint16_t>(port)});
  });
}

covey_status covey_instance_set_meta(covey_instance* instance, const char* key, size_t key_size,
                                     const char* value, size_t value_size) {
  return capi::guarded([&] {
    capi::required(unwrap(instance))
        .meta.insert_or_assign(std::string(capi::view_of(key, key_size)),
                               capi::view_of(value, value_size));
  });
}

covey_status covey_instance_set_flags(covey_instance* instance, int32_t flags) {
  using covey::recipes::Payload;
  return capi::guarded([&] {
    const auto has = [flags](std::uint32_t flag) { return capi::without(flags, flag) != flags; };
    capi::require(flags >= 0 && flags < 2 * COVEY_INSTANCE_SPRING_PAYLOAD, "a flag is unknown");
    capi::require(!has(COVEY_INSTANCE_MAP_PAYLOAD) || !has(COVEY_INSTANCE_SPRING_PAYLOAD),
                  "an instance has only one payload");
    Instance& changed = capi::required(unwrap(instance));
    changed.enabled = !has(COVEY_INSTANCE_DISABLED);
    changed.healthy = !has(COVEY_INSTANCE_CHECKED);
    changed.payload = has(COVEY_INSTANCE_MAP_PAYLOAD) ? Payload::map : Payload::none;
    if (has(COVEY_INSTANCE_SPRING_PAYLOAD)) {
      changed.payload = Payload::spring;
    }
  });
}

const char* covey_instance_name(const covey_instance* instance, size_t* out_size) {
  return c_string(field(unwrap(instance), &Instance::name), out_size);
}

const char* covey_instance_id(const covey_instance* instance, size_t* out_size) {
  return c_string(field(unwrap(instance), &Instance::id), out_size);
}

const char* covey_instance_address(const covey_instance* instance, size_t* out_size) {
  return c_string(field(unwrap(instance), &Instance::address), out_size);
}

int32_t covey_instance_port(const covey_instance* instance) {
  return instance != nullptr ? unwrap(instance)->port : 0;
}

int64_t covey_instance_registered(const covey_instance* instance) {
  return instance != nullptr ? covey::raw(unwrap(instance)->registered) : 0;
}

size_t covey_instance_meta_count(const covey_instance* instance) {
  return capi::size_of(field(unwrap(instance), &Instance::meta));
}

const char* covey_instance_meta_key(const covey_instance* instance, size_t index,
                                    size_t* out_size) {
  const auto* pair = meta(instance, index);
  return c_string(pair != nullptr ? &pair->first : nullptr, out_size);
}

const char* covey_instance_meta_value(const covey_instance* instance, size_t index,
                                      size_t* out_size) {
  const auto* pair = meta(instance, index);
  return c_string(pair != nullptr ? &pair->second : nullptr, out_size);
}

void covey_instance_release(covey_instance* instance) {
  delete unwrap(instance);
}
