#pragma once

// Python's values as the C ABI's arguments, and the C ABI's values and statuses as Python's.

#include <covey.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace covey::python {

namespace py = pybind11;

// Owns one of the C ABI's objects.
template <auto Release>
struct Releaser {
  void operator()(auto* object) const { Release(object); }
};
template <typename Object, auto Release>
using Owned = std::unique_ptr<Object, Releaser<Release>>;

// The UTF-8 of a str, borrowed for the length of a call.
struct Text {
  const char* data = nullptr;
  std::size_t size = 0;

  static Text from(py::handle source);
  // For the few arguments that have no size.
  [[nodiscard]] const char* terminated() const;
};

// The contents of a bytes-like object.
struct Data {
  py::object owner;
  const char* data = nullptr;
  std::size_t size = 0;

  static Data from(py::handle source);
};

// Seconds, or None for no limit. A negative one has passed, as 0 has.
struct Timeout {
  std::int64_t ms = COVEY_FOREVER;

  static Timeout from(py::handle source);
};

// A sequence of covey.Acl, or None.
struct AclList {
  Owned<covey_acl, covey_acl_release> acl;

  static AclList from(py::handle source);
};

// Looks up the package's classes, which the functions below make instances of.
void load_classes();

py::handle error_class(covey_status status);
[[noreturn]] void raise(covey_status status, const char* message);
// Raises unless the status is COVEY_OK.
void check(covey_status status);

// Calls a function whose last parameter gives an object.
template <typename Object, typename Function, typename... Arguments>
Object* make(Function function, Arguments... arguments) {
  Object* object = nullptr;
  check(function(arguments..., &object));
  return object;
}

py::object to_str(const char* text, std::size_t size);
py::object to_str(const char* text);
py::object to_bytes(const char* data, std::size_t size);
py::object to_stat(const covey_stat* stat);
py::object to_node(const char* data, std::size_t size, const covey_stat* stat);
py::object to_acl(const covey_acl* acl);
py::object to_instance(const covey_instance* instance);

}  // namespace covey::python

namespace pybind11::detail {

// Unlike pybind11's own errors, these name the one argument at fault and never quote a value.
template <typename Value>
  requires requires(handle source) { Value::from(source); }
struct type_caster<Value> {  // NOLINT(readability-identifier-naming)
  PYBIND11_TYPE_CASTER(Value, const_name("object"));

  bool load(handle source, bool /*convert*/) {
    value = Value::from(source);
    return true;
  }
};

}  // namespace pybind11::detail
