#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>

#include "core/base/entropy.hpp"
#include "core/base/logger.hpp"
#include "core/base/time.hpp"
#include "core/zab/effect_sink.hpp"
#include "core/zab/history.hpp"
#include "core/zab/snapshot_transfers.hpp"

namespace covey::zab {

struct PeerOptions {
  ServerId id;
  Milliseconds disk_stall_limit;
  std::size_t history_bytes;
  std::uint32_t last_counter_of_epoch;
  // Until this time, servers that zoo.cfg does not list can show that a cluster already exists.
  Instant no_bootstrap_before{};
  // The server's files are damaged, and must stay untouched for now.
  bool starts_invalidated = false;
};

// The last status from each connected peer of this cluster.
using PeerStatuses = std::map<ServerId, PeerStatus>;

// How often this server has been synchronised by DIFF, TRUNC and SNAP.
struct SyncCounts {
  std::uint64_t diff = 0;
  std::uint64_t trunc = 0;
  std::uint64_t snap = 0;
};

// Numbers the StoreRequests in order. A store is durable only once all earlier ones are.
enum class StoreSequence : std::uint64_t {};

// The state that a server keeps through all its roles: its epochs, its history and its pending
// stores. Memory changes at once and the disk follows. A role therefore waits until a StoreSequence
// is durable before it acknowledges the change.
class LocalState {
 public:
  LocalState(PeerOptions options, EffectSink& effects, const storage::Epochs& epochs,
             History history, Entropy entropy, Logger logger);

  [[nodiscard]] const PeerOptions& options() const { return options_; }
  [[nodiscard]] EffectSink& effects() const { return effects_; }
  [[nodiscard]] const Logger& logger() const { return logger_; }
  [[nodiscard]] std::uint64_t random() const { return entropy_(); }
  [[nodiscard]] const History& history() const { return history_; }
  [[nodiscard]] const JointConfig& joint_config() const { return history_.joint_config(); }
  [[nodiscard]] DurableState state() const { return {epochs_, history_.last()}; }
  // Whether the server is rebuilding. This stays true until the end of the rebuild is on disk.
  [[nodiscard]] bool is_rebuilding() const { return epochs_.rebuilding || !is_durable(rebuilt_); }
  // The last zxid that is both committed and on this server's disk.
  [[nodiscard]] Zxid durable_commit() const { return std::min(durable_, history_.committed()); }
  // Whether the files are wrong or damaged. They stay untouched until a leader starts to
  // synchronise this server.
  [[nodiscard]] bool is_invalidated() const { return is_invalidated_; }
  [[nodiscard]] bool may_bootstrap() const { return now_ >= options_.no_bootstrap_before; }
  [[nodiscard]] SnapshotTransfers& snapshot_transfers() { return snapshot_transfers_; }
  [[nodiscard]] std::optional<Zxid> pinned_zxid() const { return snapshot_transfers_.pinned(); }
  [[nodiscard]] AckEpoch make_ack_epoch() const;
  [[nodiscard]] const SyncCounts& sync_counts() const { return sync_counts_; }

  // Stores acceptedEpoch: a promise to follow this leader's epoch, and no earlier one.
  StoreSequence accept_epoch(Epoch epoch, ServerId leader);
  StoreSequence set_cluster_id(ClusterId cluster);
  // Takes the leader's cluster id, which this server has lost, and marks the server as rebuilding.
  void adopt_cluster(const storage::Epochs& leader_epochs);
  // Stores currentEpoch: the log now holds the initial history of the accepted epoch.
  StoreSequence set_current_epoch();
  StoreSequence clear_forced();
  // Discards the history. The server counts in no quorum until a leader has synchronised it.
  void start_rebuilding(VoterConfig configured);
  // Call this when a leader that a quorum has confirmed is about to synchronise this server.
  void discard_invalidated_files();
  void postpone_bootstrap(Instant until) {
    options_.no_bootstrap_before = std::max(options_.no_bootstrap_before, until);
  }
  // Stores the epochs again, and continues the log in a new segment.
  StoreSequence rewrite_files();

  void append(LogEntry entry);
  // Begins a DIFF, or a TRUNC if the log goes beyond `common_zxid`.
  void truncate_for_sync(Zxid common_zxid);
  // Begins a SNAP. Returns false if the leader resumes after parts that this server does not have.
  bool expect_snapshot(const SnapshotProgress& from);
  // Returns nothing if this is the last part and the snapshot turns out to be wrong.
  std::optional<StoreSequence> store_snapshot_part(const SnapshotPart& part);
  void forget_partial_snapshot() { partial_snapshot_ = {}; }
  void commit_through(Zxid zxid) { history_.commit_through(zxid); }
  // Delivers committed entries until the replica pauses, and reports the read indexes reached.
  void deliver();
  // deliver() reports this confirmed read index once it has delivered that far.
  void await_delivery(const ReadIndexResponse& response) { read_indexes_.push_back(response); }
  void forget_read_indexes() { read_indexes_.clear(); }
  void purged_through(Zxid zxid) { history_.purged_through(zxid); }

  // The oldest `count` pending stores have become durable.
  void stored(std::size_t count);
  [[nodiscard]] bool is_durable(StoreSequence sequence) const { return sequence <= stored_; }
  // The log is on disk up to this zxid.
  [[nodiscard]] Zxid durable() const { return durable_; }

  void set_time(Instant now) { now_ = now; }
  [[nodiscard]] Instant now() const { return now_; }
  // The disk counts as stalled at this time, unless a store completes first.
  [[nodiscard]] Instant stall_deadline() const;

 private:
  StoreSequence store(StoreRequest store);

  PeerOptions options_;
  EffectSink& effects_;
  Entropy entropy_;
  Logger logger_;
  storage::Epochs epochs_;
  History history_;
  SyncCounts sync_counts_;
  bool is_invalidated_;
  SnapshotTransfers snapshot_transfers_;
  SnapshotProgress partial_snapshot_;
  Zxid installed_snapshot_{};
  Zxid rejected_snapshot_{};
  std::deque<ReadIndexResponse> read_indexes_;

  StoreSequence stored_{};
  StoreSequence rebuilt_{};
  // Each element says how far the log is durable once that store completes.
  std::deque<Zxid> pending_stores_;
  Zxid durable_;
  Instant now_;
  Instant disk_waited_since_;
};

}  // namespace covey::zab
