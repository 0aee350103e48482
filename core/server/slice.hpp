#pragma once

#include <boost/core/noncopyable.hpp>
#include <utility>

#include "core/server/context.hpp"

namespace covey::server {

// Bounds a loop by its task's share of the turn:
//
//   for (Slice slice(context, Task::apply); has_more() && slice.has_time();) { ... }
//
// All work that is counted while the Slice lives goes to its task. A task takes a step in at least
// every second turn, so it makes progress however busy the others are.
class Slice : boost::noncopyable {
 public:
  Slice(Context& context, Task task)
      : context_(context), spent_(context.spent_on.at(raw(task))), counted_(context.work()) {}
  ~Slice() { update(); }

  // Call this only if there is more to do, because a result of false also asks for another turn.
  [[nodiscard]] bool has_time() {
    update();
    if (spent_ < context_.options.slice_work) {
      return true;
    }
    context_.wake_by(context_.now);
    return false;
  }

 private:
  void update() {
    const Work total = context_.work();
    spent_ += total - counted_;
    counted_ = total;
  }

  Context& context_;
  Work& spent_;
  Work counted_;
};

// Gives the tasks their shares of a new turn. One transaction can take many shares, and a ping
// waits for two turns: the one in which it arrives, and the one that answers it. So a task that has
// spent two shares or more on transactions skips the next turn.
inline void renew_shares(Context& context) {
  const Work share = context.options.slice_work;
  const auto in_last_turn = std::exchange(context.spent_on, {});
  for (const Task task : {Task::decide, Task::apply, Task::expiry, Task::reaping}) {
    if (in_last_turn.at(raw(task)) >= 2 * share) {
      context.spent_on.at(raw(task)) = share;
    }
  }
}

}  // namespace covey::server
