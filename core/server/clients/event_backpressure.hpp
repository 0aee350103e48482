#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>

#include "core/server/context.hpp"
#include "core/server/replication/leader_forwarder.hpp"
#include "core/server/replication/write_pause.hpp"

namespace covey::server {

// Has the leader pause writes while watch events come faster than this server can send them.
//
// That is the case while the server is busy writing events to watchers that are far behind. It does
// not matter whether its processor or its network is the limit. A watcher that reads slowly, or not
// at all, takes too few bytes to cause a pause, and is closed in the end.
class EventBackpressure {
 public:
  EventBackpressure(Context& context, LeaderForwarder& forwarder)
      : context_(context), forwarder_(forwarder) {}

  // A watcher is far behind if this many bytes of events are newer than its next one. The rest of
  // the budget is for the writes that are under way when a pause begins.
  [[nodiscard]] std::size_t max_lag() const { return context_.options.max_buffered_bytes / 4; }

  // Counts bytes that were written to a watcher that is far behind.
  void add(std::size_t bytes) {
    const Instant now = context_.now;
    const auto filled = std::chrono::duration_cast<Duration>(cost::of(bytes, kFillPerByte));
    empty_at_ = std::min(std::max(empty_at_, now) + filled, now + kBucket);
    if (empty_at_ < now + kBusyLevel || now < last_request_ + (PauseWritesRequest::kPause / 4)) {
      return;
    }
    if (now > last_request_ + kWarningGap) {
      context_.logger().warning(
          "watch events come faster than this server can send them, so writes will wait. Spread "
          "the watchers over more servers, or watch less");
    }
    last_request_ = now;
    if (forwarder_.pause_writes()) {
      pause_.request(now);
    }
  }

  // A follower that is busy with events can have more committed writes than the budget has room
  // for. So while the writers wait, a watcher that lags by this much makes applying wait too.
  [[nodiscard]] std::size_t critical_lag() const { return 2 * max_lag(); }
  void pause_applying() {
    context_.apply_paused_until = std::min(pause_.end(), context_.now + kApplyPause);
  }

 private:
  // This is a leaky bucket, which fills at more than 10 MB a second. It is deep enough to take the
  // refill of one socket.
  static constexpr std::chrono::nanoseconds kFillPerByte{100};
  static constexpr Duration kBucket = Milliseconds{500};
  static constexpr Duration kBusyLevel = Milliseconds{400};
  static constexpr Duration kApplyPause = Milliseconds{50};
  // Pauses that are further apart than this each get a warning.
  static constexpr Duration kWarningGap = std::chrono::minutes{1};

  Context& context_;
  LeaderForwarder& forwarder_;
  WritePause pause_;  // How long the leader pauses for this server.
  Instant empty_at_;
  Instant last_request_ = Instant::min();
};

}  // namespace covey::server
