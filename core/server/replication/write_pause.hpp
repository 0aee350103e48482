#pragma once

#include <algorithm>
#include <chrono>

#include "core/server/replication/leader_forwarder.hpp"

namespace covey::server {

// How long the leader pauses writes for the servers that send a PauseWritesRequest.
class WritePause {
 public:
  // Watchers that need longer than this are not worth the wait. Writes go on, and the leader
  // ignores further requests until they have stopped.
  static constexpr Duration kLongest = std::chrono::seconds{5};

  void request(Instant now) {
    if (now > requested_until_) {
      latest_end_ = now + kLongest;
    }
    requested_until_ = now + PauseWritesRequest::kPause;
  }

  [[nodiscard]] Instant end() const { return std::min(requested_until_, latest_end_); }

 private:
  Instant requested_until_ = Instant::min();
  Instant latest_end_ = Instant::min();
};

}  // namespace covey::server
