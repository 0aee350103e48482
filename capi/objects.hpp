#pragma once

// The core's values that the C ABI hands out under its own names.

#include <span>
#include <vector>

#include "capi/boundary.hpp"
#include "core/client/operation.hpp"
#include "core/recipes/view.hpp"

namespace covey::capi {

template <>
struct ObjectOf<covey_result> : std::type_identity<client::Reply> {};
template <>
struct ObjectOf<covey_stat> : std::type_identity<protocol::Stat> {};
template <>
struct ObjectOf<covey_acl> : std::type_identity<std::vector<client::Acl>> {};
template <>
struct ObjectOf<covey_instance> : std::type_identity<recipes::Instance> {};

// An empty result means the default ACL, so only NULL may give one. An empty list is an error,
// because it must not open a node to everyone.
inline std::span<const client::Acl> acl_of(const covey_acl* acl) {
  if (acl == nullptr) {
    return {};
  }
  if (unwrap(acl)->empty()) {
    throw ApiError(COVEY_INVALID_ACL, "the ACL is empty");
  }
  return *unwrap(acl);
}

// Returns the mode for any combination of COVEY_CREATE_* flags other than COVEY_CREATE_PARENTS.
inline protocol::CreateMode create_mode(std::int32_t flags, std::int64_t ttl_ms) {
  using enum protocol::CreateMode;
  require(ttl_ms >= 0, "the TTL is negative");
  require(ttl_ms == 0 || without(flags, COVEY_CREATE_SEQUENTIAL) == 0,
          "an ephemeral or container node cannot have a TTL");
  switch (flags) {
    case 0: return ttl_ms > 0 ? ttl : persistent;
    case COVEY_CREATE_SEQUENTIAL: return ttl_ms > 0 ? ttl_sequential : persistent_sequential;
    case COVEY_CREATE_EPHEMERAL: return ephemeral;
    case COVEY_CREATE_EPHEMERAL | COVEY_CREATE_SEQUENTIAL: return ephemeral_sequential;
    case COVEY_CREATE_CONTAINER: return container;
    default:
      throw ApiError(COVEY_BAD_ARGUMENTS,
                     "a flag is unknown, or a container is also ephemeral or sequential");
  }
}

}  // namespace covey::capi
