#pragma once

#include <boost/asio/executor_work_guard.hpp>
#include <functional>
#include <map>
#include <memory_resource>
#include <string>
#include <utility>
#include <vector>

#include "core/base/logger.hpp"
#include "core/base/time.hpp"
#include "core/net/resolver.hpp"
#include "core/os/signals.hpp"

namespace covey::net {

// A server's event loop, which runs Asio's handlers in turns. The first handler with an event for
// the server begins a turn, and the other handlers that are ready join that turn, up to a limit.
class EventLoop {
 public:
  using Task = std::function<void()>;

  explicit EventLoop(Logger logger) : logger_(std::move(logger)) {}

  // Any thread may call this.
  void stop() { io_.stop(); }

  void request_turn() { is_turn_due_ = true; }
  // For a handler whose owner polls for input of its own in each turn. If the loop was asleep, it
  // has only just looked for other handlers, so the turn saves the system call that looks again.
  void request_turn_without_polling() { is_turn_due_ = skips_poll_ = true; }
  // Whether the turn that is ending has run every handler that was ready when it began.
  [[nodiscard]] bool has_run_all_handlers() const { return has_run_all_handlers_; }
  void after_turn(Task task);
  void after(Duration delay, Task task);
  // Handles the signals for as long as the loop lives.
  void on_signals(const os::Signals& signals, std::function<void(int signal)> handler);

  asio::io_context& io() { return io_; }
  Resolver& resolver() { return resolver_; }
  // Recycles the memory of handlers. Use it only for those that begin and end on the loop's thread.
  std::pmr::polymorphic_allocator<> allocator() { return &handler_memory_; }

  const Logger& logger() const { return logger_; }
  // For a failure that recurs many times a second. The same line is not logged again for a while.
  void warn_throttled(const std::string& line);

 protected:
  // Runs until stop(), and passes on any exception from a handler. `begin_turn` may find that a
  // handler has begun the turn already. `end_turn` returns the time by which the next turn is due.
  template <typename BeginTurn, typename EndTurn>
  void run_turns(BeginTurn begin_turn, EndTurn end_turn) {
    const auto keep_running = asio::make_work_guard(io_);
    while (!io_.stopped()) {
      if (!is_turn_due_) {
        io_.run_one();
        continue;
      }
      // The turn reads the clock before this polls. So even if the process was paused, the server
      // has everything that arrived before the time at which it decides who has been silent.
      begin_turn();
      has_run_all_handlers_ = !skips_poll_ && run_ready_handlers();
      skips_poll_ = false;
      if (io_.stopped()) {
        break;
      }
      is_turn_due_ = false;
      const Instant next_turn = end_turn();
      for (const Task& task : std::exchange(after_turn_, {})) {
        task();
      }
      wake_by(next_turn);
    }
  }

 private:
  // Returns false if it stopped at the limit.
  bool run_ready_handlers();
  void wake_by(Instant deadline);

  Logger logger_;
  std::pmr::unsynchronized_pool_resource handler_memory_;
  asio::io_context io_{1};
  Resolver resolver_{io_};
  asio::steady_timer timer_{io_};
  Instant timer_due_ = kNever;
  bool is_turn_due_ = true;
  bool skips_poll_ = false;
  bool has_run_all_handlers_ = false;
  std::vector<Task> after_turn_;
  std::map<std::string, Instant> quiet_until_;
};

}  // namespace covey::net
