#pragma once

#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "core/base/logger.hpp"
#include "core/runtime/server/channel.hpp"
#include "core/server/options.hpp"

namespace covey::runtime {

// Shows the peers that this server is alive while its loop is too busy to send heartbeats. A thread
// sends the keepalives, which stop if the loop is stuck, so that the peers then replace the server.
// The thread starts with the first link.
class Keepalives {
 public:
  Keepalives(const server::Options& options, Logger logger)
      : interval_(options.heartbeat_interval()),
        max_busy_time_(options.max_busy_time()),
        logger_(std::move(logger)) {}

  void add(Channel& link);
  // The thread does not use the channel once this has returned.
  void remove(Channel& link);

  // Call this after each turn. The loop counts as busy from a heartbeat interval after `due`,
  // whether it is in that turn, in another handler, or waiting for a processor.
  void expect_turn(Instant due) { turn_due_.store(due, std::memory_order_relaxed); }

 private:
  void run(const std::stop_token& stop);

  const Duration interval_;
  const Duration max_busy_time_;
  const Logger logger_;
  std::atomic<Instant> turn_due_ = kNever;
  std::mutex mutex_;  // Guards links_.
  std::vector<Channel*> links_;
  std::jthread thread_;
};

}  // namespace covey::runtime
