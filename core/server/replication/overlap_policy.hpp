#pragma once

#include <cstddef>
#include <vector>

#include "core/base/time.hpp"

namespace covey::server {

// Decides from the times of recent syncs whether a sync of the log should begin while others are in
// flight. That pays on a disk that is slow and works in parallel, as a network disk does. A fast
// disk does better with larger batches. A disk that flushes its cache for each sync does one flush
// at a time, and overlapping syncs only get in each other's way.
class OverlapPolicy {
 public:
  // The disk is judged after each round of this many syncs of one kind.
  static constexpr std::size_t kRound = 32;

  // The disk is slow if each sync of a round takes at least `slow_sync`.
  explicit OverlapPolicy(Duration slow_sync) : slow_sync_(slow_sync) {}

  [[nodiscard]] bool is_disk_slow() const { return quickest_ >= slow_sync_; }
  [[nodiscard]] bool allows_overlap() const { return is_disk_slow() && pause_ == 0; }
  // `overlapped` means that the sync began while another was in flight.
  void record(Duration took, bool overlapped);

 private:
  Duration slow_sync_;
  std::vector<Duration> lone_round_;
  std::vector<Duration> overlapped_round_;
  Duration quickest_{};                     // Of the last round.
  Duration lone_median_ = Duration::max();  // Of the last round of lone syncs.
  std::size_t pause_ = 0;                   // Overlap is tried again after this many lone rounds.
  std::size_t next_pause_ = 1;
};

}  // namespace covey::server
