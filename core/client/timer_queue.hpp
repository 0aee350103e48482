#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <utility>

#include "core/base/time.hpp"
#include "core/client/client.hpp"

namespace covey::client {

// Work for the end of this turn, or of a later one.
class TimerQueue {
 public:
  using Work = std::function<void()>;

  void defer(Work work) { deferred_.push_back(std::move(work)); }

  Timer set_timer(Instant due, Work work) {
    const Timer timer{due, ++last_number_};
    timers_.emplace(timer, std::move(work));
    return timer;
  }
  void cancel_timer(Timer timer) { timers_.erase(timer); }

  // Until nothing is due, including what the work itself adds.
  void run(Instant now) {
    while (!deferred_.empty() || next_timer() <= now) {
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

  std::deque<Work> deferred_;
  std::map<Timer, Work> timers_;
  std::uint64_t last_number_ = 0;
};

}  // namespace covey::client
