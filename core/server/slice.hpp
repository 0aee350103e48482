#pragma once

#include <boost/core/noncopyable.hpp>

#include "core/server/context.hpp"

namespace covey::server {

// Bounds a loop by its task's share of the turn:
//
//   for (Slice slice(context, Task::apply); has_more() && slice.has_time();) { ... }
//
// All work that is counted while the Slice lives goes to its task. A task's first step in a turn
// always runs, so each task makes progress however busy the others are.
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

}  // namespace covey::server
