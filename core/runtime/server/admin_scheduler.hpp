#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "core/admin/generator.hpp"
#include "core/net/event_loop.hpp"

namespace covey::runtime {

// Runs the work of four-letter words and HTTP requests in short steps, between the replica's turns.
// It pauses after about a millisecond of each kind, so that all callers together get only a small
// share of the loop.
class AdminScheduler {
 public:
  using Step = std::function<void()>;

  explicit AdminScheduler(net::EventLoop& loop) : loop_(loop) {}

  // Each kind of step has its own share of the time, so a probe does not wait behind long
  // responses.
  void add_first_step(Step step) { add(first_steps_, std::move(step)); }
  void add_later_step(Step step) { add(later_steps_, std::move(step)); }

 private:
  void add(std::deque<Step>& steps, Step step);
  void schedule_work();
  void work();

  net::EventLoop& loop_;
  std::deque<Step> first_steps_;
  std::deque<Step> later_steps_;
  bool is_work_due_ = false;
  net::asio::steady_timer pause_timer_{loop_.io()};
};

// Returns as much of a listing as one step may produce. Returns nothing if the listing cannot go
// on, and the caller's connection must then be closed.
std::optional<std::string> next_slice(admin::Listing& listing);

}  // namespace covey::runtime
