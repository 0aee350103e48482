#pragma once

#include <utility>

#include "core/net/event_loop.hpp"
#include "core/os/system.hpp"
#include "core/server/replica.hpp"

namespace covey::runtime {

// The event loop whose turns are those of a replica.
class Loop : public net::EventLoop {
 public:
  Loop(server::Replica& replica, Logger logger) : EventLoop(std::move(logger)), replica_(replica) {}

  // Runs until stop(). Each turn ends with a call of `read`, and passes its effects to `perform`.
  template <typename Read, typename Perform>
  void run(Read read, Perform perform) {
    run_turns([this] { turn(); },
              [&] {
                read();
                is_in_turn_ = false;
                server::Effects& effects = replica_.end_turn();
                perform(effects);
                return effects.next_turn;
              });
  }

  // Returns the replica for a handler that reports an event, and begins a turn if none has begun.
  // Never call it while effects are being performed.
  server::Replica& turn() {
    if (!std::exchange(is_in_turn_, true)) {
      request_turn();
      replica_.begin_turn(os::now(), os::wall_time());
    }
    return replica_;
  }
  // Returns the replica for the calls that need no turn.
  server::Replica& replica() { return replica_; }

 private:
  server::Replica& replica_;
  bool is_in_turn_ = false;
};

}  // namespace covey::runtime
