#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/protocol/constants.hpp"

namespace covey::client {

// These numbers are part of the C ABI, and never change. Every failure but `outcome_unknown`
// guarantees that the call changed nothing, and never will.
enum class Status : std::int32_t {
  ok = 0,

  // The server refused the call.
  no_node = 1,
  node_exists = 2,
  bad_version = 3,  // The node's version is not the expected one.
  not_empty = 4,
  no_children_for_ephemerals = 5,
  no_auth = 6,
  invalid_acl = 7,
  auth_failed = 8,
  quota_exceeded = 9,
  unimplemented = 10,
  rolled_back = 11,  // Another operation of the same multi failed.
  server_error = 12,
  history_trimmed = 13,  // The history does not go on from the zxid that was given.

  // The caller's input is wrong.
  bad_arguments = 30,
  too_large = 31,
  invalid_json = 32,

  // The client, its session or the cluster could not complete the call.
  timeout = 50,
  unavailable = 51,  // No server could be reached; the detail names each one's failure.
  session_expired = 52,
  lock_lost = 53,
  cancelled = 54,
  closed = 55,
  history_lost = 56,  // The cluster is behind what this client has seen.
  queue_full = 57,
  internal_error = 58,
  read_only = 59,  // The call needs a quorum, and the client's server has none.

  // A write was sent and its answer never came. It may have been applied, or may yet be.
  outcome_unknown = 100,
};

struct Outcome {
  Status status = Status::ok;
  std::string detail;  // This tells a person what failed and why. It is empty on success.

  [[nodiscard]] bool ok() const { return status == Status::ok; }
};

// Returns the enumerator's name. It is a literal, so it ends with a NUL.
std::string_view name_of(Status status);
// Returns a few words for a message, such as "no such node".
std::string_view meaning_of(Status status);
// Returns the status with its meaning as the detail.
inline Outcome outcome_of(Status status) {
  return {status, std::string(meaning_of(status))};
}

Status status_of(protocol::Error error);

}  // namespace covey::client
