#include "core/server/replication/overlap_policy.hpp"

#include <algorithm>

namespace covey::server {
namespace {

// Where overlap does not pay, the pauses between the attempts double up to this many rounds.
constexpr std::size_t kLongestOverlapPause = 256;

}  // namespace

void OverlapPolicy::record(Duration took, bool overlapped) {
  std::vector<Duration>& round = overlapped ? overlapped_round_ : lone_round_;
  round.push_back(took);
  if (round.size() < kRound) {
    return;
  }
  std::ranges::sort(round);
  quickest_ = round.front();
  const Duration median = round[kRound / 2];
  round.clear();

  if (!overlapped) {
    lone_median_ = median;
    pause_ -= std::min<std::size_t>(pause_, 1);
  } else if (median * 2 / 3 > lone_median_) {
    // Without overlap, a write waits on average for half of one sync and then for its own.
    pause_ = next_pause_;
    next_pause_ = std::min(2 * next_pause_, kLongestOverlapPause);
  } else {
    next_pause_ = 1;
  }
}

}  // namespace covey::server
