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
  // Members that its configuration does not list get until then to show that a cluster exists.
  Instant no_bootstrap_before{};
  bool starts_invalidated = false;  // Its files are damaged, and stay as they are for now.
};

// The linked peers of this cluster, each with the last status that it sent.
using PeerStatuses = std::map<ServerId, PeerStatus>;

struct SyncCounts {
  std::uint64_t diff = 0;
  std::uint64_t trunc = 0;
  std::uint64_t snap = 0;
};

// Counts the stores that a member has asked for. It is durable once all up to it are.
enum class StoreSequence : std::uint64_t {};

// What a member keeps through all its roles. Memory changes at once and the disk follows,
// so a role waits for a Receipt before it vouches for anything.
class LocalState {
 public:
  LocalState(PeerOptions config, EffectSink& host, const storage::Epochs& epochs, History history,
             Entropy entropy, Logger logger);

  [[nodiscard]] const PeerOptions& options() const { return options_; }
  [[nodiscard]] EffectSink& effects() const { return effects_; }
  [[nodiscard]] const Logger& logger() const { return logger_; }
  [[nodiscard]] std::uint64_t random() const { return entropy_(); }
  [[nodiscard]] const History& history() const { return history_; }
  [[nodiscard]] const JointConfig& joint_config() const { return history_.joint_config(); }
  [[nodiscard]] DurableState state() const { return {epochs_, history_.last()}; }
  // Until its disk, too, says that it has been filled.
  [[nodiscard]] bool is_rebuilding() const { return epochs_.rebuilding || !is_durable(rebuilt_); }
  // The last zxid that is both committed and on its disk.
  [[nodiscard]] Zxid durable_commit() const { return std::min(durable_, history_.delivered()); }
  // Its files are wrong or damaged, and are not touched until a leader is about to fill it.
  [[nodiscard]] bool is_invalidated() const { return is_invalidated_; }
  [[nodiscard]] bool may_bootstrap() const { return now_ >= options_.no_bootstrap_before; }
  [[nodiscard]] SnapshotTransfers& snapshot_transfers() { return snapshot_transfers_; }
  [[nodiscard]] std::optional<Zxid> pinned_zxid() const { return snapshot_transfers_.pinned(); }
  // What it tells a leader that it joins.
  [[nodiscard]] AckEpoch make_ack_epoch() const;
  [[nodiscard]] const SyncCounts& sync_counts() const { return sync_counts_; }

  // Promises to follow this leader's epoch, and no earlier one.
  StoreSequence accept_epoch(Epoch epoch, ServerId leader);
  StoreSequence set_cluster_id(ClusterId cluster);
  // Joins, as rebuilding, a cluster whose id it should have had.
  void adopt_cluster(const storage::Epochs& leaders);
  // Records that the log holds the starting history of the accepted epoch.
  StoreSequence set_current_epoch();
  StoreSequence clear_forced();
  // Gives up all its history, and counts for nothing until a leader has filled it again.
  void start_rebuilding(VoterConfig configured);
  // A leader that a quorum has confirmed is about to fill it, so condemned files can make way.
  void discard_invalidated_files();
  void postpone_bootstrap(Instant until) {
    options_.no_bootstrap_before = std::max(options_.no_bootstrap_before, until);
  }
  // Stores its epochs again, and goes on in a new segment.
  StoreSequence rewrite_files();

  void append(LogEntry entry);
  // Begins to catch up: cuts off whatever the log holds beyond `keep`.
  void truncate_for_sync(Zxid keep);
  // False if it does not have the parts that the leader resumes after.
  bool expect_snapshot(const SnapshotProgress& from);
  // Nothing if this last part shows the snapshot to be wrong.
  std::optional<StoreSequence> store_snapshot_part(const SnapshotPart& part);
  void forget_partial_snapshot() { partial_snapshot_ = {}; }
  void deliver_through(Zxid committed);
  void purged_through(Zxid zxid) { history_.purged_through(zxid); }

  void stored(std::size_t count);
  [[nodiscard]] bool is_durable(StoreSequence receipt) const { return receipt <= stored_; }
  // The log is on disk up to here.
  [[nodiscard]] Zxid durable() const { return durable_; }

  void set_time(Instant now) { now_ = now; }
  [[nodiscard]] Instant now() const { return now_; }
  // When the disk will count as stalled, unless it makes progress.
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

  StoreSequence stored_{};
  StoreSequence rebuilt_{};
  std::deque<Zxid> pending_stores_;  // For each store under way, how far it makes the log durable.
  Zxid durable_;
  Instant now_;
  Instant disk_waited_since_;
};

}  // namespace covey::zab
