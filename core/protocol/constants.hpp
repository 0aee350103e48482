#pragma once

// The numbers of ZooKeeper's client protocol. The opcodes are in opcodes.hpp.

#include <cstdint>

#include "core/base/time.hpp"
#include "core/protocol/opcodes.hpp"

namespace covey::protocol {

// Stock clients crash on a code that they do not know, so Covey adds none.
enum class Error : std::int32_t {
  ok = 0,
  system_error = -1,
  runtime_inconsistency = -2,
  data_inconsistency = -3,
  marshalling_error = -5,
  unimplemented = -6,
  bad_arguments = -8,
  unknown_session = -12,
  new_config_no_quorum = -13,
  reconfig_in_progress = -14,
  no_node = -101,
  no_auth = -102,
  bad_version = -103,
  no_children_for_ephemerals = -108,
  node_exists = -110,
  not_empty = -111,
  session_expired = -112,
  invalid_acl = -114,
  auth_failed = -115,
  session_moved = -118,
  not_read_only = -119,
  no_watcher = -121,
  reconfig_disabled = -123,
  session_closed_require_auth = -124,
  quota_exceeded = -125,
  throttled = -127,
};

enum class CreateMode : std::int32_t {
  persistent = 0,
  ephemeral = 1,
  persistent_sequential = 2,
  ephemeral_sequential = 3,
  container = 4,
  ttl = 5,
  ttl_sequential = 6,
  // This mode is Covey's own, and needs capability::kRecipeParents. It makes a container that
  // becomes persistent once it is given data or an ACL.
  recipe_parent = 0x4356'0004,
};

constexpr bool is_known(CreateMode mode) {
  return (mode >= CreateMode::persistent && mode <= CreateMode::ttl_sequential) ||
         mode == CreateMode::recipe_parent;
}

constexpr bool is_sequential(CreateMode mode) {
  return mode == CreateMode::persistent_sequential || mode == CreateMode::ephemeral_sequential ||
         mode == CreateMode::ttl_sequential;
}

constexpr bool has_ttl(CreateMode mode) {
  return mode == CreateMode::ttl || mode == CreateMode::ttl_sequential;
}

constexpr bool is_ephemeral(CreateMode mode) {
  return mode == CreateMode::ephemeral || mode == CreateMode::ephemeral_sequential;
}

inline constexpr Milliseconds kMaxTtl{0xFF'FFFF'FFFF};

enum class EventType : std::int32_t {
  created = 1,
  deleted = 2,
  data_changed = 3,
  children_changed = 4,
  // A restored one-shot watch may have missed a change. Only clients with extensions get this.
  read_again = 0x4356'0005,
  // Something has changed in the branch at this path. Only a watch from read_history gets this.
  branch_changed = 0x4356'0006,
};

enum class AddWatchMode : std::int32_t { persistent = 0, recursive = 1 };

// What check_watches and remove_watches look for.
enum class WatcherType : std::int32_t {
  children = 1,
  data = 2,
  any = 3,
  persistent = 4,
  recursive = 5,
  branch = 0x4356'0006,
};

namespace permission {
inline constexpr std::uint32_t kRead = 1;
inline constexpr std::uint32_t kWrite = 2;
inline constexpr std::uint32_t kCreate = 4;
inline constexpr std::uint32_t kDelete = 8;
inline constexpr std::uint32_t kAdmin = 16;
inline constexpr std::uint32_t kAll = 31;
}  // namespace permission

inline constexpr std::int32_t kEventXid = -1;
inline constexpr std::int32_t kPingXid = -2;
inline constexpr std::int32_t kAuthXid = -4;
inline constexpr std::int32_t kSetWatchesXid = -8;

inline constexpr std::int32_t kAnyVersion = -1;
inline constexpr std::int32_t kStateConnected = 3;

}  // namespace covey::protocol
