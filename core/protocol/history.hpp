#pragma once

// The requests that read the history, which README.md in this folder describes. These declarations
// are their wire format.

#include <cstdint>
#include <limits>
#include <variant>

#include "core/protocol/path.hpp"
#include "core/protocol/records.hpp"

namespace covey::protocol {

// The servers change their own nodes without a transaction, so the history leaves them out.
constexpr bool is_system_path(BytesView path) {
  return is_in_branch(path, "/zookeeper");
}

// These numbers are part of the C ABI. The first three are also those of the watch events.
enum class ChangeType : std::uint8_t {
  created = 1,
  deleted = 2,
  data_changed = 3,
  acl_changed = 6
};

// Why the history reaches no further back than it does.
enum class HistoryStart : std::uint8_t {
  founded,
  upgraded,
  restored,  // The cluster began from a backup or an import.
  recovered,
  forgotten,
  purged,  // Only this server is known to lack what came before.
};

// A place in the history. It follows the transaction `after`, and `changes` changes of the next.
struct HistoryPosition {
  Zxid after{};
  std::uint32_t changes = 0;

  bool operator==(const HistoryPosition&) const = default;
};

inline constexpr WallTime kEndOfTime{std::numeric_limits<std::int64_t>::max()};

// The body of read_history begins with the branch's path, and goes on with this.
struct HistoryQuery {
  HistoryPosition from;  // If `after` is kNoZxid, this is the end of the history.
  Zxid through = kNoZxid;
  WallTime until = kEndOfTime;
  bool with_acls = false;
  bool with_callers = false;
};

// The body of read_snapshot begins with the branch's path, and goes on with this. The server reads
// its newest snapshot up to the zxid `through`, or its oldest one if that is kNoZxid.
struct SnapshotQuery {
  Zxid through{};
  std::uint32_t part = 0;     // After the first reply, `through` must be the snapshot's own zxid.
  std::uint32_t records = 0;  // This many records of the part have been read.
  bool with_acls = false;

  [[nodiscard]] bool is_first() const { return part == 0 && records == 0; }
};

enum class HistoryStatus : std::uint8_t {
  more,      // There is more to read, from `reached` on.
  complete,  // The reply reaches the end of what was asked for, or of what has been applied.
  trimmed,   // The position is before `start`.
  unknown,   // This history has no such zxid, or does not have it yet.
  // The transaction after `reached` was too large for its changes to be recorded.
  unrecorded,
  disabled,  // The cluster is at the first feature level.
};

// Each reply is one frame, which holds any number of HistoryItems and then this.
struct HistorySummary {
  HistoryStatus status = HistoryStatus::more;
  HistoryPosition reached;  // For a snapshot, this is its zxid and its next part.
  Zxid start{};             // The oldest zxid that this server can read from.
  HistoryStart start_reason{};
  bool hides_changes = false;  // An ACL hid a change or a node from this reply.
  std::uint32_t records = 0;   // A snapshot's next part has been read up to this record.
};

enum class Cause : std::uint8_t { write, expiry, reaping };

// This precedes the changes of each transaction.
struct TransactionItem {
  Zxid zxid;
  WallTime time;
  Cause cause;
  SessionId session;
  BytesView caller;  // A list of identities. It is empty unless a super user has asked for it.
};

// A change, or a node of a snapshot.
struct ChangeItem {
  ChangeType type;
  BytesView path;
  DataView data;    // Only a creation and a change of data have this.
  Stat stat;        // This is the Stat after the change. A deletion has none.
  BytesView acl;    // A list of AclEntry. It is empty unless it was asked for and has been set.
  CreateMode mode;  // Only a creation has these two.
  std::int64_t ttl_ms;
};

using HistoryItem = std::variant<TransactionItem, ChangeItem, HistorySummary>;

}  // namespace covey::protocol
