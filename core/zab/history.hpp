#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "core/base/ids.hpp"
#include "core/storage/entry.hpp"
#include "core/zab/quorum.hpp"

namespace covey::zab {

// The shape of the whole log, and its newest entries.
class History {
 public:
  // An empty log that follows a snapshot.
  History(Zxid base, Roll roll)
      : base_(base),
        last_(base),
        delivered_(base),
        recorded_commit_(base),
        rolls_{std::move(roll)} {}

  // Whatever comes up to here is only in snapshots.
  [[nodiscard]] Zxid base() const { return base_; }
  [[nodiscard]] Zxid last() const { return last_; }
  [[nodiscard]] Zxid delivered() const { return delivered_; }
  // What the log itself shows to be committed, and so all that a restart would know.
  [[nodiscard]] Zxid recorded_commit() const { return recorded_commit_; }
  [[nodiscard]] const Rolls& rolls() const { return rolls_; }
  // Whatever comes after this is in memory.
  [[nodiscard]] Zxid evicted() const {
    return recent_.empty() ? last_ : recent_.front().previous();
  }

  // The greatest zxid in this history that is at most `zxid`, which must be at least base().
  // If `zxid` ends another member's log, this is where the two logs part: an epoch's leader
  // proposes only once every later leader is bound to hold its starting history.
  [[nodiscard]] Zxid floor(Zxid zxid) const;
  // Null if it is not in memory, or does not exist yet.
  [[nodiscard]] const storage::Entry* entry_after(Zxid zxid) const;

  void append(storage::Entry entry);
  void truncate(Zxid last);
  // The next entry up to `committed`, which then counts as delivered; null if there is none.
  const storage::Entry* deliver_next(Zxid committed);
  // Drops delivered entries up to `durable` from memory, until `kept_bytes` are left.
  void evict(Zxid durable, std::size_t kept_bytes);
  void purged_through(Zxid zxid);

 private:
  Zxid base_;
  Zxid last_;
  Zxid delivered_;
  Zxid recorded_commit_;
  Rolls rolls_;
  std::vector<Zxid> epoch_ends_;  // The last zxid of each epoch that has entries.
  std::deque<storage::Entry> recent_;
  std::size_t recent_bytes_ = 0;
};

}  // namespace covey::zab
