#pragma once

#include <cstdint>
#include <type_traits>

namespace covey {

// Ids are enumerations without enumerators, so they are ordered and hashable but never convert by
// accident. Zero means "none" for each of them but ServerId.
enum class Epoch : std::uint32_t {};
enum class Zxid : std::uint64_t {};
enum class ServerId : std::uint32_t {};
enum class ClusterId : std::uint64_t {};
enum class SessionId : std::uint64_t {};
enum class ConnectionId : std::uint64_t {};

inline constexpr ServerId kNoServer{0xFFFF'FFFF};  // zoo.cfg may have a server.0.

template <typename Enum>
  requires std::is_enum_v<Enum>
constexpr std::underlying_type_t<Enum> raw(Enum value) {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

template <typename Id>
  requires std::is_enum_v<Id>
constexpr Id successor(Id id) {
  return Id{raw(id) + 1};
}

constexpr Zxid make_zxid(Epoch epoch, std::uint32_t counter) {
  return Zxid{(std::uint64_t{raw(epoch)} << 32U) | counter};
}

constexpr Epoch epoch_of(Zxid zxid) {
  return static_cast<Epoch>(raw(zxid) >> 32U);
}
constexpr std::uint32_t counter_of(Zxid zxid) {
  return static_cast<std::uint32_t>(raw(zxid));
}

}  // namespace covey
