#pragma once

// A checked handle is a number that is cast to a pointer and never reused. A stale handle is
// therefore detected and not dereferenced. A call keeps its object alive, even if another thread
// releases the handle meanwhile.

#include <cstdint>
#include <functional>
#include <memory>
#include <typeinfo>
#include <utility>

#include "capi/boundary.hpp"

namespace covey::capi {

// `type` must be complete. Under Clang, a pointer to an opaque type has another typeid in each
// file.
void* add_handle(const std::type_info& type, std::shared_ptr<void> object);
// Returns null for a handle that is null, released, of another type, or inherited through fork.
std::shared_ptr<void> find_handle(const std::type_info& type, const void* handle);
std::shared_ptr<void> remove_handle(const std::type_info& type, const void* handle);
[[noreturn]] void throw_invalid_handle(const void* handle);

template <typename Opaque>
using Shared = std::shared_ptr<typename ObjectOf<Opaque>::type>;

template <typename Opaque>
Opaque* publish(Shared<Opaque> object) {
  return static_cast<Opaque*>(add_handle(typeid(ObjectOf<Opaque>), std::move(object)));
}

template <typename Opaque>
Shared<Opaque> find(Opaque* handle) {
  return std::static_pointer_cast<typename ObjectOf<Opaque>::type>(
      find_handle(typeid(ObjectOf<Opaque>), handle));
}

// Works as find() does, but throws an ApiError instead of returning null.
template <typename Opaque>
Shared<Opaque> use(Opaque* handle) {
  Shared<Opaque> object = find(handle);
  if (!object) {
    throw_invalid_handle(handle);
  }
  return object;
}

// Implements a covey_*_release function. `on_release` runs only for the caller that ends the
// handle.
template <typename Opaque, typename OnRelease>
void release(Opaque* handle, OnRelease on_release) noexcept {
  guarded([&] {
    if (const auto object = remove_handle(typeid(ObjectOf<Opaque>), handle)) {
      std::invoke(on_release, *static_cast<ObjectOf<Opaque>::type*>(object.get()));
    }
  });
}

}  // namespace covey::capi
