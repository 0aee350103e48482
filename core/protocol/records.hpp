#pragma once

// The records of ZooKeeper's client protocol. Fields stand in wire order (see base/codec.hpp).
// Views point into the frame that a record was read from.

#include <cstdint>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/ids.hpp"
#include "core/base/time.hpp"
#include "core/protocol/constants.hpp"

namespace covey::protocol {

struct RequestHeader {
  std::int32_t xid;
  Opcode opcode;
};

struct ReplyHeader {
  std::int32_t xid;
  Zxid zxid;
  Error error;
};

// The zxid -1, for a reply that belongs to no transaction.
inline constexpr Zxid kNoZxid{~std::uint64_t{0}};

struct Stat {
  Zxid czxid;
  Zxid mzxid;
  WallTime ctime;
  WallTime mtime;
  std::int32_t version;
  std::int32_t cversion;
  std::int32_t aversion;
  SessionId ephemeral_owner;
  std::int32_t data_length;
  std::int32_t num_children;
  Zxid pzxid;

  bool operator==(const Stat&) const = default;
};

struct AclEntry {
  std::uint32_t permissions;
  BytesView scheme;
  BytesView id;

  bool operator==(const AclEntry&) const = default;
};

// The body of create, create2 and create_container. create_ttl adds a 64-bit count of milliseconds.
struct CreateRequest {
  BytesView path;
  DataView data;
  std::vector<AclEntry> acl;
  CreateMode mode;
};

// The body of remove and check.
struct VersionedPathRequest {
  BytesView path;
  std::int32_t version;
};

// The body of exists, get_data, get_children and get_children2.
struct ReadRequest {
  BytesView path;
  bool watch;
};

struct SetDataRequest {
  BytesView path;
  DataView data;
  std::int32_t version;
};

struct AddToCounterRequest {
  BytesView path;
  std::int64_t amount;
  BytesView fence;  // Unless this is empty, the add fails with no_node if this node is missing.
};

struct SetAclRequest {
  BytesView path;
  std::vector<AclEntry> acl;
  std::int32_t version;
};

// The lists are separated by commas.
struct ReconfigRequest {
  BytesView joining;
  BytesView leaving;
  DataView members;  // If given, this list replaces all members, and the other two are ignored.
  Zxid version;      // kNoZxid matches any version.
};

// The reply has the sorted names that follow `after`, the node's Stat, and whether more remain.
struct ChildrenPageRequest {
  ReadRequest read;
  BytesView after;
  std::uint32_t max_names;
};

struct AuthRequest {
  std::int32_t type;
  BytesView scheme;
  BytesView credentials;
};

struct AddWatchRequest {
  BytesView path;
  AddWatchMode mode;
};

// The body of check_watches and remove_watches.
struct WatcherRequest {
  BytesView path;
  WatcherType type;
};

struct SetWatchesRequest {
  Zxid last_seen;
  std::vector<BytesView> data;
  std::vector<BytesView> exist;
  std::vector<BytesView> children;
};

// What set_watches2 adds to a SetWatchesRequest.
struct PersistentWatches {
  std::vector<BytesView> persistent;
  std::vector<BytesView> recursive;
};

// A MultiHeader precedes each entry of a multi, in the request and in the reply.
struct MultiHeader {
  Opcode opcode;
  bool done;
  Error error;
};

inline constexpr MultiHeader kEndOfMulti{Opcode::error, true, Error::system_error};

struct WatchEvent {
  EventType type;
  std::int32_t state;
  BytesView path;
};

}  // namespace covey::protocol
