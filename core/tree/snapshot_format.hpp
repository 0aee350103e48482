#pragma once

// These declarations are the format of a snapshot's parts, each of which is a series of records.
// The records never change. A new alternative is appended, and needs a new feature level.

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/epoch_history.hpp"
#include "core/base/limits.hpp"

namespace covey::tree {

// A server encodes or decodes a whole part without a pause, so a part ends soon after this size.
inline constexpr std::size_t kSnapshotPartBytes = 256 * kKiB;

struct SessionRecord {
  std::uint64_t id;
  BytesView password;
  std::int32_t timeout_ms;
  std::uint64_t generation;
  std::uint64_t last_serial;
  bool keeps_outcomes;
};

// An OutcomeRecord follows the SessionRecord of its session.
struct OutcomeRecord {
  std::uint64_t session;
  std::uint64_t serial;
  std::int32_t error;
  BytesView body;
};

struct NodeRecord {
  BytesView path;
  DataView data;
  BytesView acl;  // A list of ACL entries, or empty for world:anyone with every permission.
  std::uint64_t czxid;
  std::uint64_t mzxid;
  std::uint64_t pzxid;
  std::int64_t ctime;
  std::int64_t mtime;
  std::uint64_t lifetime;
  std::int32_t version;
  std::int32_t aversion;
  std::uint32_t children_created;
  std::uint8_t kind;  // 1 is persistent, 2 is ephemeral, 3 is a container, and 4 has a TTL.
};

// From feature level 2 on, this is a snapshot's first record.
struct ClusterRecord {
  std::uint32_t feature_level;
  std::uint64_t origin;
  std::int64_t founded;
  std::vector<EpochEnd> epochs;
  std::vector<std::string> former_members;  // Each is a server.N line.
};

// This follows the ClusterRecord, unless the history goes back to the cluster's first transaction.
struct HistoryRecord {
  std::uint64_t start;
  std::int64_t time;
  std::uint8_t reason;  // 1 is an upgrade, 2 a restore, 3 a recovery, and 4 an operator's request.
  std::uint64_t forgotten;
};

using SnapshotRecord =
    std::variant<SessionRecord, OutcomeRecord, NodeRecord, ClusterRecord, HistoryRecord>;

}  // namespace covey::tree
