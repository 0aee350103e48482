#include "core/net/event_loop.hpp"

#include <boost/asio/signal_set.hpp>
#include <utility>

#include "core/os/system.hpp"

namespace covey::net {
namespace {

constexpr std::chrono::seconds kWarningInterval{10};
constexpr std::size_t kWarningsPerInterval = 50;
constexpr int kHandlersPerTurn = 512;

void await_signal(const std::shared_ptr<asio::signal_set>& set, std::function<void(int)> handler) {
  set->async_wait([set, handler = std::move(handler)](ErrorCode /*never cancelled*/, int signal) {
    await_signal(set, handler);
    handler(signal);
  });
}

}  // namespace

void EventLoop::after_turn(Task task) {
  after_turn_.push_back(std::move(task));
  request_turn();
}

void EventLoop::after(Duration delay, Task task) {
  const auto timer = std::make_shared<asio::steady_timer>(io_, delay);
  timer->async_wait([timer, task = std::move(task)](ErrorCode /*never cancelled*/) { task(); });
}

void EventLoop::on_signals(const os::Signals& signals, std::function<void(int signal)> handler) {
  const auto set = std::make_shared<asio::signal_set>(io_);
  for (const int signal : signals) {
    set->add(signal);
  }
  await_signal(set, std::move(handler));
}

bool EventLoop::run_ready_handlers() {
  for (int handlers = 0; handlers < kHandlersPerTurn; ++handlers) {
    if (io_.poll_one() == 0) {
      return true;
    }
  }
  return false;
}

// Deadlines mostly move later, and the timer is then left alone. One idle turn is cheaper than a
// system call in every busy turn.
void EventLoop::wake_by(Instant deadline) {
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

void EventLoop::warn_throttled(const std::string& line) {
  const Instant present = os::now();
  std::erase_if(quiet_until_, [present](const auto& entry) { return entry.second <= present; });
  if (quiet_until_.size() < kWarningsPerInterval &&
      quiet_until_.emplace(line, present + kWarningInterval).second) {
    logger_.warning("{}", line);
  }
}

}  // namespace covey::net
