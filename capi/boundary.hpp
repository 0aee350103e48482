#pragma once

// The boundary between C and C++. Arguments are checked on the way in, and exceptions become
// statuses on the way out.

#include <covey.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "core/base/bytes.hpp"
#include "core/base/ids.hpp"
#include "core/base/time.hpp"

struct covey_text {
  std::string data;
};

namespace covey::capi {

// Ends a C function with this status. Never throw it during a turn, where it would stop the client.
class ApiError : public std::exception {
 public:
  ApiError(covey_status status, std::string why) : status_(status), why_(std::move(why)) {}

  [[nodiscard]] covey_status status() const { return status_; }
  [[nodiscard]] const char* what() const noexcept override { return why_.c_str(); }

 private:
  covey_status status_;
  std::string why_;
};

inline void require(bool holds, const char* otherwise) {
  if (!holds) {
    throw ApiError(COVEY_BAD_ARGUMENTS, otherwise);
  }
}

template <typename Object>
Object& required(Object* pointer) {
  require(pointer != nullptr, "a pointer is NULL");
  return *pointer;
}

// Zeroes an `out_` parameter and returns it, so that it stays zero if the call fails later.
template <typename Value>
Value& cleared(Value* out) {
  return required(out) = Value{};
}

// Returns `flags` without some bits. Flags are signed because Java has no unsigned integers.
inline std::int32_t without(std::int32_t flags, std::uint32_t unwanted) {
  return static_cast<std::int32_t>(static_cast<std::uint32_t>(flags) & ~unwanted);
}

inline void allow_flags(std::int32_t flags, std::uint32_t known) {
  require(without(flags, known) == 0, "a flag is unknown");
}

inline std::string_view view_of(const char* bytes, std::size_t size) {
  require(bytes != nullptr || size == 0, "a pointer is NULL");
  return {bytes, size};
}

inline DataView data_of(const char* bytes, std::size_t size) {
  const BytesView data = view_of(bytes, size);
  return bytes != nullptr ? DataView{data} : std::nullopt;
}

inline Duration timeout_of(std::int64_t milliseconds) {
  constexpr auto kLongest = std::chrono::duration_cast<Milliseconds>(Duration::max()).count();
  return milliseconds == COVEY_FOREVER || milliseconds >= kLongest
             ? Duration::max()
             : Milliseconds{std::max<std::int64_t>(milliseconds, 0)};
}

inline bool has_passed(std::int64_t timeout_ms) {
  return timeout_of(timeout_ms) == Duration::zero();
}

// Returns the status of the exception that is being handled. Its message goes to `out_message`,
// unless that is null.
covey_status explain_exception(covey_text** out_message) noexcept;

// Runs the body of a C function, and turns an exception into a status. If `body` returns void,
// success is COVEY_OK.
template <typename Body>
covey_status guarded(Body&& body, covey_text** out_message = nullptr) noexcept {
  if (out_message != nullptr) {
    *out_message = nullptr;
  }
  try {
    if constexpr (std::is_void_v<std::invoke_result_t<Body>>) {
      body();
      return COVEY_OK;
    } else {
      return body();
    }
  } catch (...) {
    return explain_exception(out_message);
  }
}

// Implements a function whose `out_` parameter receives what `make` returns.
template <typename Value, typename Make>
covey_status produce(Value* out, Make make) noexcept {
  return guarded([&] {
    Value& result = cleared(out);
    result = make();
  });
}

// Returns a string in the form that a getter does. A null string gives NULL and size 0.
inline const char* c_string(const std::string* bytes, std::size_t* out_size = nullptr) {
  if (out_size != nullptr) {
    *out_size = bytes != nullptr ? bytes->size() : 0;
  }
  return bytes != nullptr ? bytes->c_str() : nullptr;
}

// Returns `&object->*member`, or null for a null object.
template <typename Object, typename Owner, typename Member>
const Member* field(const Object* object, Member Owner::* member) {
  return object != nullptr ? &(object->*member) : nullptr;
}

template <typename Container>
std::size_t size_of(const Container* items) {
  return items != nullptr ? items->size() : 0;
}

template <typename Container>
const Container::value_type* element(const Container* items, std::size_t index) {
  return index < size_of(items) ? &*std::next(items->begin(), static_cast<std::ptrdiff_t>(index))
                                : nullptr;
}

// Maps each opaque C type to the C++ type that it points to. For example,
// ObjectOf<covey_stat>::type is protocol::Stat.
template <typename Opaque>
struct ObjectOf;

template <typename Opaque>
ObjectOf<Opaque>::type* unwrap(Opaque* opaque) {
  return reinterpret_cast<ObjectOf<Opaque>::type*>(opaque);
}
template <typename Opaque>
const ObjectOf<Opaque>::type* unwrap(const Opaque* opaque) {
  return reinterpret_cast<const ObjectOf<Opaque>::type*>(opaque);
}
template <typename Opaque>
const Opaque* wrap(const typename ObjectOf<Opaque>::type* object) {
  return reinterpret_cast<const Opaque*>(object);
}

}  // namespace covey::capi

// The C functions are defined in the global namespace.
namespace capi = covey::capi;
