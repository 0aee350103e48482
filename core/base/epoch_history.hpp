#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/base/ids.hpp"

namespace covey {

// Where an epoch's transactions end. This declaration is part of the snapshot and peer formats.
struct EpochEnd {
  Zxid last{};
  // The time of its first transaction, or zero if that is not known. Members that were started from
  // old copies of their disks can use an epoch's number again, and this tells the two apart.
  std::uint64_t start_time = 0;
};

// `covey recover` cut the history after `from`, and went on at `at`. Both are zero for none.
// This declaration is part of the peer format.
struct ForcedRecovery {
  Zxid from{};
  Zxid at{};

  bool operator==(const ForcedRecovery&) const = default;
};

// Only a forced recovery uses the very start of an epoch.
constexpr bool is_recovery(Zxid zxid) {
  return zxid != Zxid{} && counter_of(zxid) == 0;
}

// Which zxids a history holds, in one entry for each epoch. It outlives the log, so that two
// members can find where their histories part. Whatever precedes its oldest epoch is taken to be
// common to all.
class EpochHistory {
 public:
  explicit EpochHistory(Zxid last = {}) : EpochHistory(std::vector{EpochEnd{last}}) {}
  // Oldest first, and at least one.
  explicit EpochHistory(std::vector<EpochEnd> ends);

  [[nodiscard]] const std::vector<EpochEnd>& ends() const { return ends_; }
  [[nodiscard]] std::vector<EpochEnd> newest(std::size_t count) const;
  [[nodiscard]] Zxid last() const { return ends_.back().last; }
  [[nodiscard]] const ForcedRecovery& latest_recovery() const { return latest_recovery_; }

  // The last zxid that this history has in common with one that ends with these epochs.
  [[nodiscard]] Zxid common_with(const std::vector<EpochEnd>& theirs) const;
  [[nodiscard]] bool contains(Zxid zxid) const { return common_with({{zxid}}) == zxid; }
  // The last zxid up to this one that is a transaction, and not a forced recovery.
  [[nodiscard]] Zxid last_write_through(Zxid zxid) const;

  void extend(Zxid last, std::uint64_t time) {
    if (epoch_of(last) == epoch_of(this->last())) {
      ends_.back().last = last;
    } else {
      begin_epoch({last, time});
    }
  }
  void truncate(Zxid last);

 private:
  void begin_epoch(const EpochEnd& end);
  void note_recovery(Zxid zxid);

  std::vector<EpochEnd> ends_;
  ForcedRecovery latest_recovery_;
};

}  // namespace covey
