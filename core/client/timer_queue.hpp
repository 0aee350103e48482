#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <utility>

#include "core/base/time.hpp"

namespace covey::client {

using Work = std::function<void()>;

struct Timer {
  Instant due;
  std::uint64_t number = 0;  // Zero means no timer.

  auto operator<=>(const Timer&) const = default;
};

// Holds the time of the current turn, and the work to run at the end of this turn or a later one.
class TimerQueue {
 public:
  explicit TimerQueue(Instant now) : now_(now) {}

  void set_time(Instant now) { now_ = now; }
  [[nodiscard]] Instant now() const { return now_; }

  void defer(Work work) { deferred_.push_back(std::move(work)); }

  Timer set_timer(Instant due, Work work) {
    const Timer timer{due, ++last_number_};
    timers_.emplace(timer, std::move(work));
    return timer;
  }
  void cancel_timer(Timer timer) { timers_.erase(timer); }

  // Runs work until none is due, including any that the work itself adds.
  void run() {
    while (!deferred_.empty() || next_timer() <= now_) {
      take_next()();
    }
  }

  [[nodiscard]] Instant next_timer() const {
    return timers_.empty() ? kNever : timers_.begin()->first.due;
  }
  [[nodiscard]] std::size_t size() const { return deferred_.size() + timers_.size(); }

 private:
  Work take_next() {
    if (deferred_.empty()) {
      return std::move(timers_.extract(timers_.begin()).mapped());
    }
    Work work = std::move(deferred_.front());
    deferred_.pop_front();
    return work;
  }

  Instant now_;
  std::deque<Work> deferred_;
  std::map<Timer, Work> timers_;
  std::uint64_t last_number_ = 0;
};

}  // namespace covey::client
