#pragma once

// Conversions from Python's values to the C ABI's arguments, and from its results and statuses
// back.

#include <covey.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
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

// The UTF-8 bytes of a str, which are borrowed for the duration of one call.
struct Text {
  const char* data = nullptr;
  std::size_t size = 0;

  static Text from(py::handle source);
};

// A str for one of the few parameters that have no size. It must not contain a NUL.
struct CString {
  const char* data = nullptr;

  static CString from(py::handle source);
  [[nodiscard]] const char* get() const { return data; }
};

// The contents of a bytes-like object.
struct Data {
  py::object owner;
  const char* data = nullptr;
  std::size_t size = 0;

  static Data from(py::handle source);
};

// A timeout, which Python gives in seconds or as None for no limit. A negative one counts as 0.
struct Timeout {
  std::int64_t ms = COVEY_FOREVER;

  static Timeout from(py::handle source);
  [[nodiscard]] std::int64_t get() const { return ms; }
};

// A sequence of covey.Acl, or None.
struct AclList {
  Owned<covey_acl, covey_acl_release> acl;

  static AclList from(py::handle source);
  [[nodiscard]] const covey_acl* get() const { return acl.get(); }
};

// Looks up the package's classes, which the functions below make instances of.
void load_classes();

// Returns the exception for a status, or None for COVEY_OK.
py::object to_error(covey_status status, const char* message);
[[noreturn]] void raise(covey_status status, const char* message);
// Raises the matching exception unless the status is COVEY_OK.
void check(covey_status status);

// Returns a tuple of the C arguments that `value` stands for.
template <typename Value>
auto c_arguments(const Value& value) {
  if constexpr (std::is_same_v<Value, Text> || std::is_same_v<Value, Data>) {
    return std::tuple(value.data, value.size);
  } else if constexpr (requires { value.get(); }) {
    return std::tuple(value.get());
  } else if constexpr (requires { value->get(); }) {  // The argument may be None.
    return std::tuple(value != nullptr ? value->get() : nullptr);
  } else {
    return std::tuple(value);
  }
}

// Calls a C function with the C form of each argument.
auto call(auto function, const auto&... arguments) {
  return std::apply(function, std::tuple_cat(c_arguments(arguments)...));
}

// Calls a function whose last parameter receives an object, and returns that object.
template <typename Object>
Object* make(auto function, const auto&... arguments) {
  Object* object = nullptr;
  check(call(function, arguments..., &object));
  return object;
}

// Binds a C function as a method that takes `Parameters` and returns the function's result.
template <auto Function, typename... Parameters>
auto method() {
  return [](const Parameters&... arguments) { return call(Function, arguments...); };
}

// Binds a C function that returns a status as a method that raises on failure.
template <auto Function, typename... Parameters>
auto checked_method() {
  return [](const Parameters&... arguments) { check(call(Function, arguments...)); };
}

py::object to_str(const char* text, std::size_t size);
py::object to_str(const char* text);
py::object to_stat(const covey_stat* stat);
py::object to_node(const char* data, std::size_t size, const covey_stat* stat);
py::object to_batch(const covey_batch* batch);
py::object to_acl(const covey_acl* acl);
py::object to_instance(const covey_instance* instance);

// Calls a getter whose last parameter receives the size of its text, and returns a str.
py::object sized_str(auto getter, auto... arguments) {
  std::size_t size = 0;
  const char* text = getter(arguments..., &size);
  return to_str(text, size);
}

}  // namespace covey::python

namespace pybind11::detail {

// Converts any type that has a from(). Unlike pybind11's own errors, the errors of from() describe
// the one argument that is wrong, and never quote its value.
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
