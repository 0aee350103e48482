#pragma once

// The files of ZooKeeper 3.5 to 3.9. These declarations are their format (see base/codec.hpp).

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/ids.hpp"
#include "core/base/time.hpp"
#include "core/protocol/records.hpp"

namespace covey::zookeeper {

inline constexpr std::string_view kFolderName = "version-2";
inline constexpr const char* kAcceptedEpochName = "acceptedEpoch";
inline constexpr const char* kCurrentEpochName = "currentEpoch";

struct FileHeader {
  std::uint32_t magic;
  std::int32_t version;
  std::int64_t database;
};
inline constexpr FileHeader kSnapshotHeader{0x5A4B534E, 2, -1};  // "ZKSN"
inline constexpr FileHeader kLogHeader{0x5A4B4C47, 2, 0};        // "ZKLG"

// A snapshot is its header, a list of sessions, a list of ACLs, its nodes with parents first, the
// path kEndOfNodes and a seal. Newer releases add trailers, each with a further seal.

struct SavedSession {
  SessionId id;
  std::int32_t timeout_ms;
};

enum class AclKey : std::int64_t {};
inline constexpr AclKey kOpenAclKey{-1};  // A snapshot never lists this ACL.

struct SavedAcl {
  AclKey key;
  std::vector<protocol::AclEntry> entries;
};

struct StatPersisted {
  Zxid czxid;
  Zxid mzxid;
  WallTime ctime;
  WallTime mtime;
  std::int32_t version;
  std::int32_t children_created;
  std::int32_t aversion;
  std::uint64_t owner;  // `owner` is zero, a session id, or one of the marks below.
  Zxid pzxid;
};
inline constexpr std::uint64_t kContainerMark = 0x8000'0000'0000'0000;
inline constexpr std::uint64_t kTtlMark = 0xFF00'0000'0000'0000;
inline constexpr std::uint64_t kTtlBits = 0x0000'00FF'FFFF'FFFF;

// This record follows the node's path. The root's path is empty.
struct SavedNode {
  DataView data;
  AclKey acl;
  StatPersisted stat;
};
inline constexpr BytesView kEndOfNodes = "/";

struct Seal {
  std::uint64_t checksum;  // `checksum` is the Adler-32 of all that precedes it.
  BytesView end = kEndOfNodes;
};

// The sum of the nodes' hashes, which ZooKeeper has kept since 3.6.
struct Digest {
  std::int32_t version;
  std::uint64_t sum;
};
inline constexpr std::int32_t kDigestVersion = 2;
inline constexpr std::size_t kDigestBytes = 12;

// A log is its header, then records, then zeros. A record is a RecordHeader, a transaction and
// kEndOfRecord. A transaction is a TxnHeader, a body that depends on its type, and perhaps the
// Digest of the resulting tree.

struct RecordHeader {
  std::uint64_t checksum;  // `checksum` is the Adler-32 of the transaction.
  std::uint32_t size;
};
inline constexpr std::size_t kRecordHeaderBytes = 12;
inline constexpr char kEndOfRecord = 'B';

enum class TxnType : std::int32_t {
  close_session = -11,
  create_session = -10,
  error = -1,
  create = 1,
  remove = 2,
  set_data = 5,
  set_acl = 7,
  check = 13,
  multi = 14,
  create2 = 15,
  reconfig = 16,
  create_container = 19,
  remove_container = 20,
  create_ttl = 21,
};

struct TxnHeader {
  SessionId session;
  std::int32_t xid;
  Zxid zxid;
  WallTime time;
  TxnType type;
};

// A multi's body is a list of these.
struct SubTxn {
  TxnType type;
  BytesView body;
};

}  // namespace covey::zookeeper
