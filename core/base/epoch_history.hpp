#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/base/ids.hpp"

namespace covey {

// Where an epoch's transactions end. This declaration is part of the snapshot and peer formats.
struct EpochEnd {
  Zxid last{};
  // The time of the epoch's first transaction, or zero if it is unknown. Servers that were started
  // from old copies of their disks can reuse an epoch's number. This time tells the two epochs
  // apart.
  std::uint64_t start_time = 0;
};

// `covey recover` cut the history after `from`, and continued it at `at`. Both are zero if there
// was no recovery. This declaration is part of the peer protocol.
struct ForcedRecovery {
  Zxid from{};
  Zxid at{};

  bool operator==(const ForcedRecovery&) const = default;
};

// Only a forced recovery uses a zxid whose counter is zero.
constexpr bool is_recovery(Zxid zxid) {
  return zxid != Zxid{} && counter_of(zxid) == 0;
}

// The zxids that a history holds, as one EpochEnd for each epoch. It is kept after the log is
// purged, so that two servers can find where their histories diverge. All that precedes the oldest
// epoch is assumed to be common to all servers.
class EpochHistory {
 public:
  explicit EpochHistory(Zxid last = {}) : EpochHistory(std::vector{EpochEnd{last}}) {}
  // `ends` is oldest first, and not empty.
  explicit EpochHistory(std::vector<EpochEnd> ends);

  [[nodiscard]] const std::vector<EpochEnd>& ends() const { return ends_; }
  [[nodiscard]] std::vector<EpochEnd> newest(std::size_t count) const;
  [[nodiscard]] Zxid last() const { return ends_.back().last; }
  [[nodiscard]] const ForcedRecovery& latest_recovery() const { return latest_recovery_; }

  // Returns the last zxid that this history shares with one whose newest epochs are `theirs`.
  [[nodiscard]] Zxid common_with(const std::vector<EpochEnd>& theirs) const;
  [[nodiscard]] bool contains(Zxid zxid) const { return common_with({{zxid}}) == zxid; }
  // Returns the last zxid, up to `zxid`, that is a transaction rather than a forced recovery.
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
