#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <vector>

#include "core/base/epoch_history.hpp"
#include "core/base/ids.hpp"
#include "core/storage/log_entry.hpp"
#include "core/zab/joint_config.hpp"

namespace covey::zab {

// The shape of the whole log, and its newest entries.
class History {
 public:
  // An empty log that follows a snapshot.
  History(EpochHistory epochs, VoterConfig roll)
      : base_(epochs.last()),
        delivered_(base_),
        recorded_commit_(base_),
        joint_config_{std::move(roll)},
        epochs_(std::move(epochs)) {}
  History(Zxid base, VoterConfig roll) : History(EpochHistory(base), std::move(roll)) {}

  // Whatever comes up to here is only in snapshots.
  [[nodiscard]] Zxid base() const { return base_; }
  [[nodiscard]] Zxid last() const { return epochs_.last(); }
  [[nodiscard]] Zxid delivered() const { return delivered_; }
  // What the log itself shows to be committed, and so all that a restart would know.
  [[nodiscard]] Zxid recorded_commit() const { return recorded_commit_; }
  [[nodiscard]] const JointConfig& joint_config() const { return joint_config_; }
  // Whatever comes after this is in memory.
  [[nodiscard]] Zxid evicted() const {
    return recent_.empty() ? last() : recent_.front().previous();
  }

  [[nodiscard]] const EpochHistory& epochs() const { return epochs_; }
  // Null if it is not in memory, or does not exist yet.
  [[nodiscard]] const storage::LogEntry* entry_after(Zxid zxid) const;

  void append(storage::LogEntry entry);
  void truncate(Zxid last);
  // The next entry up to `committed`, which then counts as delivered; null if there is none.
  const storage::LogEntry* deliver_next(Zxid committed);
  // Drops delivered entries up to `durable` from memory, until `kept_bytes` are left.
  void evict(Zxid durable, std::size_t kept_bytes);
  void purged_through(Zxid zxid) { base_ = std::max(base_, zxid); }
  // For the owner, whose state may say more than the entries that led to it.
  void set_committed_config(VoterConfig roll) { joint_config_.front() = std::move(roll); }

 private:
  Zxid base_;
  Zxid delivered_;
  Zxid recorded_commit_;
  JointConfig joint_config_;
  EpochHistory epochs_;
  std::deque<storage::LogEntry> recent_;
  std::size_t recent_bytes_ = 0;
};

}  // namespace covey::zab
