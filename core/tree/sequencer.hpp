#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>

#include "core/base/sharded_map.hpp"
#include "core/protocol/ensemble.hpp"
#include "core/tree/overlay.hpp"
#include "core/tree/request.hpp"
#include "core/tree/state.hpp"

namespace covey::tree {

struct Batch {
  BytesView transactions;
  std::uint32_t count;
  std::vector<ServerId> new_voters;  // Empty unless the last transaction sets the ensemble.
};

// The leader's half of the state machine. It turns requests into transactions, and checks each
// against the applied state plus everything proposed before it. A Sequencer lives for one epoch,
// and starts once all earlier epochs are applied.
class Sequencer {
 public:
  // Whether a majority of these servers is in sync with the leader.
  using CanFormQuorum = std::function<bool(const std::vector<ServerId>& voters)>;

  Sequencer(const State& state, Epoch epoch, Policy policy, CanFormQuorum can_form_quorum);

  // Sets the time to put in transactions. A batch keeps the time that it began with.
  void set_time(WallTime now) { now_ = now; }

  // Returns the session's timeout, unless the session is rejected.
  std::optional<Milliseconds> submit(const SessionRequest& request);
  // A write from a fenced connection, or one that has been seen before, is dropped. Its server
  // learns of that from the transaction that fenced it, or from the original.
  void submit(const WriteRequest& request);
  void expire(SessionId session);
  // Removes a container or TTL node, if it is still reapable.
  void reap(BytesView path);
  void set_ensemble(protocol::Ensemble ensemble);
  // Runs an admin request's reconfig. If it is refused, its transaction is empty.
  void reconfigure(const protocol::ReconfigRequest& request);
  void add_empty_transaction();
  // The batch must be empty.
  void raise_feature_level();
  void forget_history(Zxid through);

  // Returns the session as of the last proposal, or null if it is not live then.
  [[nodiscard]] const SessionInfo* find(SessionId session) const;
  [[nodiscard]] bool is_live(SessionId session) const { return find(session) != nullptr; }
  [[nodiscard]] std::uint32_t feature_level() const { return feature_level_; }
  // Whether the write creates an ephemeral node while kLostSessions is alive. The caller must hold
  // such a write back, because submit() would fail it.
  [[nodiscard]] bool must_wait_for_lost_sessions(const WriteRequest& request) const;
  [[nodiscard]] std::size_t batch_bytes() const { return batch_.size(); }
  // If this is true, the batch must be taken before anything else is submitted.
  [[nodiscard]] bool batch_sets_ensemble() const { return !new_voters_.empty(); }
  // Hands over the transactions since the last call, and starts a new batch.
  void take_batch(const std::function<void(const Batch&)>& take);
  // Frees what was kept for the transactions that have been applied.
  void forget_applied() { overlay_.forget_applied(state_.applied()); }
  // Hands over what has grown with the sessions. Only the destructor may follow.
  ShardedMap<SessionId, SessionInfo> release_sessions() { return std::move(sessions_); }

 private:
  SessionInfo* find_for_update(SessionId session);
  [[nodiscard]] protocol::SessionRefusal check_handshake(const SessionRequest& request) const;
  void decide(const WriteRequest& request);
  // `caller` is null for an admin request.
  protocol::Error change_members(const protocol::ReconfigRequest& change, const Identities* caller);
  void add_ensemble(const protocol::Ensemble& ensemble);
  void end_session(SessionId session);

  // These write one transaction to the batch.
  void begin(const TxnHeader& header);
  void add(const Change& change) { writer_.write(change); }
  void add_caller(Identities caller);
  DetailWriter details() { return {batch_, feature_level_ > kFirstFeatureLevel}; }
  void end() { writer_.end_frame(frame_); }

  const State& state_;
  Overlay overlay_;
  // The live sessions that this epoch has changed. The others are as the state has them.
  ShardedMap<SessionId, SessionInfo> sessions_;
  Policy policy_;
  CanFormQuorum can_form_quorum_;
  std::uint32_t feature_level_;
  bool has_lost_sessions_;
  Zxid last_ensemble_change_{};
  std::vector<ServerId> new_voters_;
  Zxid last_;
  WallTime now_{};
  WallTime batch_time_{};
  Bytes batch_;
  std::uint32_t batch_count_ = 0;
  Writer writer_{batch_};
  std::size_t frame_ = 0;
  Bytes recorded_caller_;  // The identities behind the batch's last Caller record.
};

}  // namespace covey::tree
