#pragma once

#include <cstdint>
#include <memory>

#include "core/tree/cluster_metadata.hpp"
#include "core/tree/quota.hpp"
#include "core/tree/session_table.hpp"
#include "core/tree/transaction.hpp"
#include "core/tree/tree.hpp"

namespace covey::tree {

// Receives each change as it is applied, in the order in which watchers must see the changes.
class Listener {
 public:
  virtual ~Listener() = default;

  // `acl` is that of the node at `path`.
  virtual void node_changed(protocol::EventType /*type*/, BytesView /*path*/,
                            const SharedAcl& /*acl*/) {}
  virtual void acl_changed(BytesView /*path*/) {}
  virtual void session_ended(SessionId /*session*/) {}
  // Receives a great deal of memory that the tree no longer uses. A server frees it off its loop.
  virtual void discard(std::shared_ptr<void> /*garbage*/) {}  // NOLINT(*-unnecessary-value-param)
  virtual void passed_soft_quota(BytesView /*root*/, Usage /*usage*/) {}
};

// Everything that is replicated. It depends on the applied transactions, and on nothing else.
class State {
 public:
  // Returns the state before the first transaction.
  static std::unique_ptr<State> initial();

  [[nodiscard]] Zxid applied() const { return applied_; }
  [[nodiscard]] const Tree& tree() const { return tree_; }
  [[nodiscard]] const Quotas& quotas() const { return quotas_; }
  [[nodiscard]] const Sessions& sessions() const { return sessions_.all(); }
  [[nodiscard]] const ClusterMetadata& cluster() const { return cluster_; }

  // Replicas at the same zxid have the same digest. It takes constant time.
  [[nodiscard]] std::uint64_t digest() const { return tree_.digest() + sessions().size(); }

  // The outcome is valid until the next call. Without `wants_reply`, its body may be empty.
  WriteOutcome apply(const Transaction& transaction, Listener& listener, bool wants_reply);
  void apply(const Transaction& transaction) {
    Listener no_listener;
    apply(transaction, no_listener, /*wants_reply=*/false);
  }
  // Begins a new history at the newest feature level. No replica may hold this state yet.
  void begin_history(ClusterId origin) {
    cluster_ = {kNewestFeatureLevel, origin, WallTime{}, EpochHistory(applied_)};
    cluster_.history = {applied_, WallTime{}, protocol::HistoryStart::restored};
  }

 private:
  friend class SnapshotEncoder;
  friend class SnapshotDecoder;
  struct Applier;

  Zxid applied_{};
  Tree tree_;
  Quotas quotas_{tree_};
  SessionTable sessions_;
  ClusterMetadata cluster_;
  Bytes reply_;
};

}  // namespace covey::tree
