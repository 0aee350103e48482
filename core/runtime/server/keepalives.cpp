#include "core/runtime/server/keepalives.hpp"

#include <algorithm>
#include <condition_variable>

#include "core/os/signals.hpp"
#include "core/os/system.hpp"

namespace covey::runtime {

void Keepalives::add(Channel& link) {
  const std::scoped_lock lock(mutex_);
  links_.push_back(&link);
  if (!thread_.joinable()) {
    thread_ = os::start_thread_without_signals([this](const std::stop_token& stop) { run(stop); });
  }
}

void Keepalives::remove(Channel& link) {
  const std::scoped_lock lock(mutex_);
  std::erase(links_, &link);
}

// The limit counts keepalives and not time, so a pause of the whole process does not use it up.
void Keepalives::run(const std::stop_token& stop) {
  const auto limit = max_busy_time_ / interval_;
  std::condition_variable_any stopping;
  Instant due = kNever;
  std::int64_t rounds = 0;
  std::unique_lock lock(mutex_);
  for (Duration wait = interval_;
       !stopping.wait_for(lock, stop, wait, [&] { return stop.stop_requested(); });) {
    if (const Instant latest = turn_due_.load(std::memory_order_relaxed); latest != due) {
      due = latest;
      rounds = 0;
    }
    if (const Duration until_due = due - os::now(); until_due > -interval_) {
      wait = std::min(until_due, interval_) + interval_;
      continue;
    }
    wait = interval_;
    if (++rounds <= limit) {
      std::ranges::for_each(links_, &Channel::send_keepalive);
    } else if (rounds == limit + 1 && !links_.empty()) {
      lock.unlock();  // The log may be what the loop is stuck on.
      logger_.error(
          "The event loop has been stuck for {} ms. This server now falls silent, so that "
          "its peers go on without it.",
          std::chrono::duration_cast<Milliseconds>(max_busy_time_).count());
      lock.lock();
    }
  }
}

}  // namespace covey::runtime
