#include "core/runtime/server/loop.hpp"

#include <boost/asio/executor_work_guard.hpp>
#include <utility>

#include "core/os/system.hpp"

namespace covey::runtime {
namespace {

constexpr std::chrono::seconds kRepeatedWarningInterval{10};
constexpr std::size_t kWarningsPerInterval = 50;

}  // namespace

Loop::Loop(server::Replica& replica, Logger logger)
    : replica_(replica), logger_(std::move(logger)) {}

void Loop::run(const std::function<void(server::Effects&)>& perform) {
  const auto keep_running = asio::make_work_guard(io_);
  while (!io_.stopped()) {
    if (!turn_due_) {
      io_.run_one();
      continue;
    }
    // Polling after the clock is read means that, even if this process was paused, the replica has
    // everything that arrived before the time at which it judges silence.
    turn();
    io_.poll();
    if (io_.stopped()) {
      break;
    }
    in_turn_ = turn_due_ = false;
    server::Effects& effects = replica_.end_turn();
    perform(effects);
    for (const auto& task : std::exchange(after_turn_, {})) {
      task();
    }
    wake_by(effects.next_turn);
  }
}

server::Replica& Loop::turn() {
  if (!in_turn_) {
    in_turn_ = turn_due_ = true;
    replica_.begin_turn(os::now(), os::wall_time());
  }
  return replica_;
}

void Loop::after_turn(std::function<void()> task) {
  after_turn_.push_back(std::move(task));
  request_turn();
}

// Deadlines mostly move later. The alarm is then left alone: one idle turn is cheaper than a system
// call in every busy one.
void Loop::wake_by(Instant deadline) {
  if (deadline >= timer_due_) {
    return;
  }
  const Instant present = os::now();
  if (deadline <= present) {
    request_turn();
    return;
  }
  timer_due_ = deadline;
  timer_.expires_after(deadline - present);
  timer_.async_wait([this](ErrorCode cancelled) {
    if (!cancelled) {
      timer_due_ = kNever;
      request_turn();
    }
  });
}

void Loop::warn_throttled(const std::string& line) {
  const Instant present = os::now();
  std::erase_if(quiet_until_, [present](const auto& entry) { return entry.second <= present; });
  if (quiet_until_.size() < kWarningsPerInterval &&
      quiet_until_.emplace(line, present + kRepeatedWarningInterval).second) {
    logger_.warning("{}", line);
  }
}

}  // namespace covey::runtime
