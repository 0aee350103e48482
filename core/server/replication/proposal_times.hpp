#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>

#include "core/base/ids.hpp"
#include "core/base/time.hpp"

namespace covey::server {

// Remembers roughly when the log reached each zxid, so that a leader can give a follower's lag as a
// time.
class ProposalTimes {
 public:
  // Call this in each turn, with the end of the log.
  void record(Zxid last, Instant now) {
    if (!samples_.empty() && last < samples_.back().last) {
      samples_.clear();  // The log was truncated.
    }
    if (samples_.empty() ||
        (last > samples_.back().last && now - samples_.back().time >= kResolution)) {
      samples_.push_back({last, now});
    }
    if (samples_.size() > kMaxSamples) {
      samples_.pop_front();
    }
  }

  // Returns the least time for which the log has held a transaction after `zxid`.
  [[nodiscard]] Duration age_after(Zxid zxid, Instant now) const {
    const auto first = std::ranges::upper_bound(samples_, zxid, {}, &Sample::last);
    return first == samples_.end() ? Duration{} : now - first->time;
  }

 private:
  static constexpr Milliseconds kResolution{100};
  static constexpr std::size_t kMaxSamples = 6000;  // These cover ten minutes or more.

  struct Sample {
    Zxid last;
    Instant time;
  };

  std::deque<Sample> samples_;
};

}  // namespace covey::server
