#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "core/base/bytes.hpp"
#include "core/base/entropy.hpp"
#include "core/base/ids.hpp"
#include "core/base/logger.hpp"
#include "core/base/time.hpp"
#include "core/client/events.hpp"
#include "core/client/operation.hpp"
#include "core/client/options.hpp"
#include "core/client/timer_queue.hpp"

namespace covey::client {

class CallManager;
class ServerConnection;
class SessionManager;
class WatchManager;

enum class CallId : std::uint64_t {};
enum class SessionListenerId : std::uint64_t {};

inline constexpr Duration kForever = Duration::max();

// `from + wait`, or kNever if that cannot be represented.
constexpr Instant after(Instant from, Duration wait) {
  return wait >= kNever - from ? kNever : from + wait;
}

struct CallOptions {
  std::optional<Duration> timeout;  // Or kForever. The default is Options::call_timeout.
  WatcherId watcher{};              // Sets a watch that reports to this watcher.
  // A write is applied only while this node exists, and otherwise fails with lock_lost.
  std::string_view fence;
  // If not zero, the call is sent in this session or not at all (session_expired).
  SessionId session{};
  // For a read that may see later writes if it has to be sent again. They need not wait for it.
  bool may_see_later_writes = false;
};

using Completion = std::function<void(Reply&&)>;

struct Environment {
  Entropy entropy;
  Logger logger;
};

// Resolve the name and connect, then report connected() or disconnected().
struct Dial {
  ConnectionId connection;
  Endpoint address;
  std::size_t server;  // Its index in Options::servers.
};

// What a driver must do after a turn, in this order. It then writes output(), if there is any.
struct SocketEffects {
  ConnectionId close{};  // If not zero: close this socket or give up this dial.
  std::optional<Dial> dial;
};

struct Effects : SocketEffects {
  SocketEffects probe;         // For a second socket, which only a read-only client uses.
  Instant next_turn = kNever;  // Run a turn by then, even if nothing happens.
};

// Since the client was made, apart from the last two. The recipes' calls count too.
struct Counts {
  std::uint64_t calls = 0;
  std::uint64_t unknown_outcomes = 0;
  std::uint64_t watch_events = 0;
  std::uint64_t connections = 0;
  std::uint64_t sessions = 0;
  std::uint64_t pending_calls = 0;
  std::uint64_t watched_paths = 0;
};

// A client that outlives its sessions, without sockets, threads or clocks. Its calls travel on one
// connection at a time. A driver runs it in turns, one thread at a time:
//
//   begin_turn(); report what has happened and make calls; end_turn(); perform the effects.
//
// The first turn starts the first dial. An idle turn costs a few comparisons. Use a clock that
// counts suspension (CLOCK_BOOTTIME): begin_turn() is where the local deadline is judged.
//
// Callbacks run during turns, and never inside the call that was given them. They may make further
// calls, but must not throw or start a turn. The destructor runs none: close() first.
class Client {
 public:
  // The options must have passed validate().
  Client(Options options, Environment environment, Instant now);
  ~Client();

  void begin_turn(Instant now);
  // The result is valid until the next begin_turn().
  const Effects& end_turn();

  // Events, during a turn. Those for a connection that the client has given up are ignored.
  void connected(ConnectionId connection);
  void receive(ConnectionId connection, BytesView bytes);
  // The dial failed or the connection ended; the driver closes the socket. `reason` goes into
  // errors, after the address: "connection refused".
  void disconnected(ConnectionId connection, std::string_view reason);
  // The same, for a reason that is the whole cause, so that no guess is added: TLS has failed.
  void connection_failed(ConnectionId connection, std::string_view reason);
  // What the dial is waiting for, worded as its failure in case it gets no further. It is empty
  // when there is nothing to say.
  void set_dial_status(ConnectionId connection, std::string_view reason);

  // These two may also be called between turns; true means that a turn is then due.
  // The view is valid until the next call that is not const.
  [[nodiscard]] BytesView output(ConnectionId connection) const;
  [[nodiscard]] bool sent(ConnectionId connection, std::size_t bytes);

  // Everything from here on that is not const is called during a turn.

  // Calls take effect in the order in which they were made, and wait through reconnections. `done`
  // may be empty; otherwise it runs exactly once, whatever was wrong with the request.
  CallId submit(const Operation& operation, const CallOptions& options, Completion done) {
    return submit_under(options_.chroot, operation, options, std::move(done));
  }
  // Ends the call now, with `cancelled`, or `outcome_unknown` if it is a write that has been sent.
  // `cause` replaces the usual words of the message.
  void cancel(CallId call, std::string_view cause = {});
  // Creates the missing ancestors of `path` in this mode (persistent or container), and the chroot.
  // A call made straight afterwards comes behind them, so there is no need to wait. Heed a failure
  // only to explain that call's no_node: an ancestor that exists can give no_auth.
  void create_parents(std::string_view path, protocol::CreateMode mode, const CallOptions& options,
                      Completion done);
  // Succeeds once a server has accepted a session, read-only or not, and our credentials.
  CallId await_connection(Duration timeout, Completion done);

  // A watcher receives the events of every watch set with its id, once per event. Watches come back
  // by themselves on new connections and sessions. Remove each watcher, even after its one-shot
  // watch has fired: that also takes its watches off the server, and its handler never runs again.
  WatcherId add_watcher(WatchHandler handler);
  void remove_watcher(WatcherId watcher);

  // Observers may also be added and removed between turns.
  SessionListenerId add_session_listener(SessionHandler handler);
  void remove_session_listener(SessionListenerId listener);

  // Lets earlier calls finish and ends the session; later calls fail with `closed`. The state is
  // State::closed once that is done, no server can be reached, or the timeout has passed.
  void close(Duration timeout);

  // For procedures built on the client. Timers and deferred work run in end_turn().
  Timer set_timer(Instant due, Work work) { return timers_.set_timer(due, std::move(work)); }
  void cancel_timer(Timer timer) { timers_.cancel_timer(timer); }
  void defer(Work work) { timers_.defer(std::move(work)); }
  std::uint64_t random() { return environment_.entropy(); }

  // Returns the time of the latest turn.
  [[nodiscard]] Instant now() const { return timers_.now(); }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const Logger& logger() const { return environment_.logger; }
  [[nodiscard]] const Session& session() const;
  // The session is certainly alive until then (against ZooKeeper: very probably).
  [[nodiscard]] Instant session_deadline() const;
  // The index in Options::servers of the server that the client is connected to.
  [[nodiscard]] std::optional<std::size_t> server() const;
  // "no server is available: db1:2181: connection refused; ..." with each one's last failure.
  // In State::read_only, the status is read_only.
  [[nodiscard]] Outcome unavailability() const;
  [[nodiscard]] Counts counts() const;
  // Watchers, watched paths, calls and timers together. Zero when nothing is open.
  [[nodiscard]] std::size_t open_items() const;

 private:
  void socket_closed(ConnectionId connection, std::string_view reason, bool declined);
  CallId submit_under(std::string_view chroot, const Operation& operation,
                      const CallOptions& options, Completion&& done);
  void remove_watch(std::string_view path, protocol::WatcherType type);

  const Options options_;
  const Environment environment_;
  TimerQueue timers_;
  Effects effects_;
  Counts counts_;
  std::unique_ptr<ServerConnection> connection_;
  std::unique_ptr<WatchManager> watches_;
  std::unique_ptr<CallManager> calls_;
  std::unique_ptr<SessionManager> session_;
};

}  // namespace covey::client
