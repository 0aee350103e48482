#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <vector>

#include "core/base/ids.hpp"
#include "core/base/limits.hpp"
#include "core/base/time.hpp"

namespace covey::server {

// Limits the memory that all clients together hold in one direction: requests or replies. At the
// limit, large requests and reads pause. Above half of it, connections that have made no progress
// are closed, largest first.
class MemoryBudget {
 public:
  // A connection that holds no more than this is not counted.
  static constexpr std::size_t kFreeBytes = 64 * kKiB;

  explicit MemoryBudget(std::size_t limit) : limit_(limit) {}

  [[nodiscard]] std::size_t total() const { return total_; }
  [[nodiscard]] bool is_full() const { return total_ >= limit_; }
  [[nodiscard]] bool is_half_full() const { return total_ > limit_ / 2; }
  // Replies that cannot wait have taken the total to twice the limit.
  [[nodiscard]] bool over_hard_limit() const { return total_ / 2 >= limit_; }

  // Records what a connection holds now. It can stall only while it is `blocked_on_client`, and not
  // while it waits for the server. Holding less than before counts as progress.
  void hold(ConnectionId id, std::size_t bytes, Instant now, bool blocked_on_client) {
    if (bytes > kFreeBytes || !usage_.empty()) {
      update(id, bytes, blocked_on_client ? now : kNever);
    }
  }
  // Restarts the connection's stall timer, if that is running.
  void note_progress(ConnectionId id, Instant now);
  void release(ConnectionId id) { update(id, 0, kNever); }
  [[nodiscard]] bool counts(ConnectionId id) const { return usage_.contains(id); }

  // Returns the connections to close: those that have made no progress for a second, largest first,
  // until half of the budget would be free.
  [[nodiscard]] std::vector<ConnectionId> stalled_connections(Instant now) const;
  // Returns when to call stalled_connections() again.
  [[nodiscard]] Instant next_check(Instant now) const;

 private:
  struct Usage {
    std::size_t bytes = 0;
    Instant idle_since = kNever;
  };

  void update(ConnectionId id, std::size_t bytes, Instant idle_from);

  std::size_t limit_;
  std::size_t total_ = 0;
  boost::unordered_flat_map<ConnectionId, Usage> usage_;
};

}  // namespace covey::server
