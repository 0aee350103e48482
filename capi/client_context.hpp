#pragma once

#include <atomic>
#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "capi/options.hpp"
#include "capi/queue.hpp"
#include "core/runtime/client/driver.hpp"

namespace covey::capi {

using client::Outcome;
using client::Status;
using Core = runtime::Driver::Core;

class ClientContext;
struct Recipe;

// The object behind a covey_request. Until `done` is set, the client's lock guards every member
// other than `context` and `done`.
struct Request {
  enum class Kind : std::uint8_t {
    read,
    write,
    wait,  // The request only waits, so releasing it cancels it.
    end,   // The request ends something, which goes on even if the request is released.
  };

  std::shared_ptr<ClientContext> context;
  Kind kind;
  EventTarget destination;
  std::function<void(Core&)> cancel;  // Without it, cancelling just completes the request.
  std::shared_ptr<Recipe> recipe;     // What the request yields, until it is taken.
  std::weak_ptr<void> queued_event;   // A follower's last event, until it is polled.
  client::Reply reply;
  std::atomic<bool> done = false;
};

// Requests that wait for a change in a hold, a view or the client.
using Waiters = std::vector<std::weak_ptr<Request>>;

// The last three arguments of a function that starts a request.
struct RequestTarget {
  RequestTarget(covey_queue* queue, std::int64_t tag, covey_request** out_request);

  EventTarget destination;
  covey_request** out;
};

// Implements a function that starts a request. `*out_request` is cleared before `body` can fail.
covey_status with_target(covey_queue* queue, std::int64_t tag, covey_request** out_request,
                         auto body) noexcept {
  return guarded([&] { body(RequestTarget(queue, tag, out_request)); });
}

// The object behind a covey_client. It owns the driver and the requests that have not completed.
class ClientContext : public std::enable_shared_from_this<ClientContext> {
 public:
  ClientContext();

  // Call exactly one of these after the constructor.
  void open(ClientSettings settings, Logger logger);
  void fail_to_open(Outcome reason);

  // Runs `begin(core, request)` in a turn. The core is null if the client has stopped.
  template <typename Begin>
  std::shared_ptr<Request> start_even_if_stopped(Request::Kind kind, const RequestTarget& target,
                                                 Begin begin) {
    auto request = make_request(kind, target);
    const auto work = [&](Core* core) {
      const auto turn_options = add_pending(request);
      begin(core, *request);
      return turn_options;
    };
    driver_.take_turn(std::cref(work));
    return request;
  }

  // Works as start_even_if_stopped() does, but fails the request once a shutdown has begun.
  template <typename Begin>
  void start(Request::Kind kind, const RequestTarget& target, Begin begin) {
    start_even_if_stopped(kind, target, [&](Core* core, Request& request) {
      if (core == nullptr || shutting_down_) {
        finish(request, {core == nullptr ? stop_reason_ : client::outcome_of(Status::closed)});
      } else {
        begin(*core, request);
      }
    });
  }

  // Runs `work(core)` in a turn. The core is null if the client has stopped.
  template <typename Work>
  void with_core(Work work) {
    const auto turn = [&](Core* core) {
      work(core);
      return runtime::Driver::TurnOptions{};
    };
    driver_.take_turn(std::cref(turn));
  }

  void cork(bool corked);
  void wait(const Request& request, Duration timeout);
  std::shared_ptr<Request> shut_down(const RequestTarget& target);
  // Waits for the shutdown, for the driver's thread and for work from run_on_new_thread().
  void close();
  // Runs work that waits for a disk. close() waits for it, up to the close timeout.
  void run_on_new_thread(const std::function<void()>& work);

  [[nodiscard]] const std::vector<std::string>& addresses() const { return addresses_; }

  // Call the remaining functions only during a turn.

  // Completes the request. This does nothing if the request has already completed.
  void finish(Request& request, client::Reply&& reply);
  // Returns a callback that completes the request. The callback keeps the request alive, in case
  // the request is cancelled and released first.
  client::Completion completion_for(Request& request);
  void add_waiter(Request& request, Waiters& waiters);
  void finish_all(Waiters& waiters, const Outcome& outcome);
  void cancel(Core* core, Request& request);
  void deliver(const EventTarget& destination, covey_event event);
  // Adds a request that awaits a hold's loss. It completes before a shutdown ends the session.
  void add_shutdown_waiter(Request& request);
  [[nodiscard]] bool shutting_down() const { return shutting_down_; }
  client::SessionListenerId add_state_watcher(client::Client& client,
                                              const EventTarget& destination);
  void remove_state_watcher(client::Client& client, client::SessionListenerId watcher);
  // Returns the reason why the client has stopped.
  [[nodiscard]] const Outcome& stop_reason() const { return stop_reason_; }

 private:
  std::shared_ptr<Request> make_request(Request::Kind kind, const RequestTarget& target);
  runtime::Driver::TurnOptions add_pending(const std::shared_ptr<Request>& request);
  void end_waits_for_recipes(Core& core);
  void close_after_calls(client::Client& client);
  void on_stopped(const Outcome& reason);

  std::vector<std::string> addresses_;
  Milliseconds close_timeout_{0};
  boost::unordered_flat_map<const Request*, std::shared_ptr<Request>> pending_;
  std::size_t pending_calls_ = 0;  // The number of reads and writes in `pending_`.
  std::map<client::SessionListenerId, EventTarget> state_watchers_;
  bool corked_ = false;
  bool shutting_down_ = false;
  std::function<void()> on_calls_finished_;
  Waiters awaiting_shutdown_;
  Waiters awaiting_stop_;
  Outcome stop_reason_;
  std::vector<std::future<void>> other_threads_;
  runtime::Driver driver_;
};

template <>
struct ObjectOf<covey_client> : std::type_identity<ClientContext> {};
template <>
struct ObjectOf<covey_request> : std::type_identity<Request> {};

}  // namespace covey::capi
