#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>

#include "core/base/epoch_history.hpp"
#include "core/base/ids.hpp"
#include "core/storage/log_entry.hpp"
#include "core/zab/joint_config.hpp"

namespace covey::zab {

// What Zab knows of the log: where it begins and ends, its epochs, its voters, and the newest
// entries, which are kept in memory like ZooKeeper's committedLog. An entry is appended, then
// committed, and then delivered, so delivered() <= committed() <= last().
class History {
 public:
  // Makes an empty log that follows a snapshot.
  History(EpochHistory epochs, VoterConfig config)
      : base_(epochs.last()),
        delivered_(base_),
        committed_(base_),
        recorded_commit_(base_),
        joint_config_{std::move(config)},
        epochs_(std::move(epochs)) {}
  History(Zxid base, VoterConfig config) : History(EpochHistory(base), std::move(config)) {}

  // Transactions up to this zxid are only in snapshots.
  [[nodiscard]] Zxid base() const { return base_; }
  [[nodiscard]] Zxid last() const { return epochs_.last(); }
  // These two are Raft's commitIndex and lastApplied. Each is the end of an entry.
  [[nodiscard]] Zxid committed() const { return committed_; }
  [[nodiscard]] Zxid delivered() const { return delivered_; }
  // The size of the entries that are committed and not yet delivered.
  [[nodiscard]] std::size_t undelivered_bytes() const { return undelivered_bytes_; }
  // The last zxid that the log itself shows to be committed, which is all that a restart knows.
  [[nodiscard]] Zxid recorded_commit() const { return recorded_commit_; }
  [[nodiscard]] const JointConfig& joint_config() const { return joint_config_; }
  // Entries after this zxid are in memory.
  [[nodiscard]] Zxid evicted() const {
    return recent_.empty() ? last() : recent_.front().previous();
  }

  [[nodiscard]] const EpochHistory& epochs() const { return epochs_; }
  // Returns null if the entry is not in memory, or does not exist yet.
  [[nodiscard]] const storage::LogEntry* entry_after(Zxid zxid) const;
  // Works as entry_after() does, but `zxid` may be inside the entry.
  [[nodiscard]] const storage::LogEntry* entry_continuing(Zxid zxid) const;

  void append(storage::LogEntry entry);
  void truncate(Zxid last);
  // Commits each entry that ends at or before `zxid`. A change of voters takes full effect here.
  void commit_through(Zxid zxid);
  // Returns the oldest entry that is committed and not yet delivered, or null.
  [[nodiscard]] const storage::LogEntry* next_to_deliver() const;
  // `entry` must be the result of next_to_deliver().
  void mark_delivered(const storage::LogEntry& entry);
  // Drops delivered entries up to `durable` from memory, until only `kept_bytes` are left.
  void evict(Zxid durable, std::size_t kept_bytes);
  void purged_through(Zxid zxid) { base_ = std::max(base_, zxid); }
  // Lets the replica correct the voters, since its tree may know more than the entries show.
  void set_committed_config(VoterConfig config) { joint_config_.front() = std::move(config); }

 private:
  Zxid base_;
  Zxid delivered_;
  Zxid committed_;
  Zxid recorded_commit_;
  JointConfig joint_config_;
  EpochHistory epochs_;
  std::deque<storage::LogEntry> recent_;
  std::size_t recent_bytes_ = 0;
  std::size_t undelivered_bytes_ = 0;
};

}  // namespace covey::zab
