#pragma once

// What the leader decides and every replica applies. Applying needs no clock, setting or identity.
// These declarations are the log's format (see base/codec.hpp), so only ever append an alternative.

#include <cstdint>
#include <variant>

#include "core/base/bytes.hpp"
#include "core/base/check.hpp"
#include "core/base/codec.hpp"
#include "core/base/ids.hpp"
#include "core/protocol/constants.hpp"
#include "core/protocol/handshake.hpp"
#include "core/tree/acl.hpp"
#include "core/tree/node.hpp"

namespace covey::tree {

// A random number by which a server recognises the answer to a handshake that it forwarded.
enum class HandshakeId : std::uint64_t {};

// Opens a session, or resumes it and so fences its earlier connection.
struct OpenSession {
  HandshakeId handshake;
  SessionId session;
  BytesView password;
  std::int32_t timeout_ms;
  bool keeps_outcomes;
};

struct RejectSession {
  HandshakeId handshake;
  protocol::SessionRefusal refusal;
};

struct ClientWrite {
  SessionId session;
  protocol::WriteSerial serial;
  bool multi;  // Whether its reply has an entry for each change.
};

// A transaction that no client session asked for, such as an expiry or the reaping of a node.
struct InternalTxn {};

using TxnHeader = std::variant<OpenSession, RejectSession, ClientWrite, InternalTxn>;

struct CreateNode {
  BytesView path;
  DataView data;
  Acl acl;
  NodeKind kind;
  std::uint64_t lifetime;
  bool reply_with_stat;
};

struct RemoveNode {
  BytesView path;
};

struct SetData {
  BytesView path;
  DataView data;
};

struct SetAcl {
  BytesView path;
  Acl acl;
};

// Outside a multi, this precedes the SetData of an add to a counter, whose reply has the data too.
struct PassedCheck {};

// The session's ephemeral nodes are removed too. Each replica knows which they are.
struct CloseSession {
  SessionId session;
};

// Failures are logged too. Otherwise a write that is submitted again could succeed after a later
// one.
struct Failure {
  protocol::Error error;
};

struct MultiFailure {
  protocol::Error error;
  std::uint32_t failed_index;
  std::uint32_t operations;
};

// Must be in the last transaction of its log entry, whose header lists the same voters for Zab.
struct SetEnsemble {
  BytesView lines;
};

// Must be the only change in the first transaction of its log entry, and needs feature level 2.
struct RaiseFeatureLevel {
  std::uint32_t level;
};

// Needs feature level 2.
struct ForgetHistory {
  Zxid through;
};

// The next five records change nothing. From feature level 2 on, they tell a reader of the history
// what the changes that follow them do not show; see details.hpp.

// The identities of the client behind this write, and behind the batch's later writes.
struct Caller {
  Identities identities;
};

// The ACL of each node that the rest of the transaction sets or removes. It is null if the
// transaction has too many details to record.
struct NodeAcl {
  DataView encoded;
};

// One of these two gives the Stat after the next SetData or SetAcl. The short one is for the
// SetData of a node that is not ephemeral, and has never had a child or another ACL.
struct FullStat {
  protocol::Stat stat;
};
struct ShortStat {
  Zxid czxid;
  WallTime ctime;
  std::int32_t version;
};

// The next CloseSession removes this node. Its path begins with `shared` bytes of the last one's.
// After a null NodeAcl, this names a branch that has all the nodes which are not listed.
struct RemovedEphemeral {
  std::uint16_t shared;
  BytesView rest;
};

using Change = std::variant<CreateNode, RemoveNode, SetData, SetAcl, PassedCheck, CloseSession,
                            Failure, MultiFailure, SetEnsemble, RaiseFeatureLevel, ForgetHistory,
                            Caller, NodeAcl, FullStat, ShortStat, RemovedEphemeral>;

template <typename Record>
concept Detail =
    boost::mp11::mp_contains<std::variant<Caller, NodeAcl, FullStat, ShortStat, RemovedEphemeral>,
                             Record>::value;

// A batch is the leader's WallTime, and then one frame for each transaction. Their zxids are
// consecutive. A frame is a TxnHeader, and then any number of Changes.
struct Transaction {
  Zxid zxid;
  WallTime time;
  TxnHeader header;
  BytesView changes;
};

// Returns the feature level that the batch raises the cluster to, or zero.
inline std::uint32_t feature_level_set_by(BytesView batch) {
  Reader reader(batch);
  reader.read<WallTime>();
  Reader first(reader.read<BytesView>());
  if (!std::holds_alternative<InternalTxn>(first.read<TxnHeader>())) {
    return 0;
  }
  const auto change = first.read<Change>();
  const auto* raise = std::get_if<RaiseFeatureLevel>(&change);
  return raise != nullptr ? raise->level : 0;
}

// Reads a batch's transactions in order.
class BatchReader {
 public:
  BatchReader(BytesView batch, Zxid first)
      : reader_(batch), time_(reader_.read<WallTime>()), zxid_(first) {}

  [[nodiscard]] bool at_end() const { return reader_.at_end(); }
  [[nodiscard]] Zxid next_zxid() const { return zxid_; }
  void skip() {
    reader_.read<BytesView>();
    zxid_ = successor(zxid_);
  }
  Transaction next() {
    Reader frame(reader_.read<BytesView>());
    const Transaction transaction{zxid_, time_, frame.read<TxnHeader>(), frame.rest()};
    check(frame.ok(), "a batch holds whole transactions");
    zxid_ = successor(zxid_);
    return transaction;
  }

 private:
  Reader reader_;
  WallTime time_;
  Zxid zxid_;
};

template <typename Visitor>
void for_each_transaction(BytesView batch, Zxid first, Visitor visit) {
  for (BatchReader reader(batch, first); !reader.at_end();) {
    visit(reader.next());
  }
}

}  // namespace covey::tree
