#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "core/client/call_queue.hpp"
#include "core/client/timer_queue.hpp"
#include "core/client/watch_manager.hpp"

namespace covey::client {

// Takes each call from its submission to its outcome. It enforces the limits on calls, and decides
// whether a call that gets no reply may have been applied. It knows nothing of sockets.
class CallManager {
 public:
  using Filter = std::function<bool(const Call&)>;

  CallManager(const Options& options, TimerQueue& timers, WatchManager& watches, Counts& counts)
      : options_(options),
        timers_(timers),
        watches_(watches),
        counts_(counts),
        queue_(options.first_xid) {}

  CallQueue& queue() { return queue_; }

  // Returns why the call is too large or the queue too full, or success.
  [[nodiscard]] Outcome admit(const Call& call) const;
  CallId enqueue(Call&& call);
  // Applies a server's limit, also to the calls that are already waiting.
  void set_max_request_bytes(std::size_t bytes);
  [[nodiscard]] std::size_t max_request_bytes() const { return max_request_bytes_; }

  // Runs `done` at the end of the turn, so that it never runs inside the call that was given it.
  void complete_later(Completion done, Outcome outcome);
  // Ends a call that will get no reply. A write that has been sent fails with outcome_unknown.
  void fail(Call&& call, const Outcome& cause);
  void fail_all(std::vector<Call> calls, const Outcome& cause);
  void fail_if(const Filter& chosen, const Outcome& cause);
  // Fails the first write in doubt and every write after it, whose caller may have relied on it.
  void fail_writes_in_doubt(const Filter& in_doubt, const Outcome& cause);

 private:
  [[nodiscard]] Outcome check_size(const Call& call) const;

  const Options& options_;
  TimerQueue& timers_;
  WatchManager& watches_;
  Counts& counts_;
  CallQueue queue_;
  CallId last_id_{};
  std::size_t max_request_bytes_ = kLargestMaxRequestBytes;  // The first handshake replaces this.
};

}  // namespace covey::client
