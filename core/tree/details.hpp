#pragma once

// The log is also the history that clients read. A change holds only what a replica needs to apply
// it, so the leader adds details: the node's Stat and ACL, and the nodes that a session's end
// removes.

#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/protocol/history.hpp"
#include "core/tree/transaction.hpp"

namespace covey::tree {

// A transaction's details end at this size, so that they cannot delay the commits behind them.
inline constexpr std::size_t kMaxDetailBytes = 16 * kMiB;

// Writes the details of one transaction. Call each function before writing the change itself.
class DetailWriter {
 public:
  DetailWriter(Bytes& batch, bool is_enabled) : batch_(batch), is_enabled_(is_enabled) {}

  void data_set(const SharedAcl& acl, const protocol::Stat& stat);
  void acl_set(const protocol::Stat& stat);
  void removed(const SharedAcl& acl);
  // Call the first for each node of a session that ends, and then the second.
  void removed_with_session(BytesView path, const SharedAcl& acl);
  void session_ended();

  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  void write(const Change& detail);

  Bytes& batch_;
  bool is_enabled_;
  bool is_full_ = false;
  std::size_t bytes_ = 0;
  std::optional<SharedAcl> acl_;  // The last one that was written.
  Bytes ephemeral_;               // The last path that was written.
  Bytes unlisted_;                // This branch has all the ephemeral nodes that did not fit.
};

// What a transaction did to one node.
struct NodeChange {
  protocol::ChangeItem item;  // It has no ACL.
  // The node's ACL at the time. Without it, the change is unrecorded, and is somewhere in the
  // branch at the item's path.
  std::optional<Acl> acl;
};

protocol::ChangeItem creation_of(BytesView path, DataView data, const Attributes& attributes,
                                 std::uint32_t child_count);

// Reads the changes that a transaction made to nodes, in order.
class NodeChangeReader {
 public:
  explicit NodeChangeReader(const Transaction& transaction)
      : transaction_(transaction), records_(transaction.changes) {}

  // The result is valid until the next call.
  std::optional<NodeChange> next();

 private:
  NodeChange update(protocol::ChangeType type, BytesView path, DataView data, Acl acl);
  [[nodiscard]] NodeChange removal(BytesView path) const;

  const Transaction& transaction_;
  Reader records_;
  std::optional<Acl> acl_;
  std::optional<protocol::Stat> stat_;
  Bytes ephemeral_;
};

// Returns the identities that a transaction records for itself and for the batch's later ones.
std::optional<Identities> caller_recorded_by(const Transaction& transaction);
// Returns why the transaction happened, and for which session.
protocol::TransactionItem describe(const Transaction& transaction);

}  // namespace covey::tree
