#pragma once

// The inside of a Client. connection.cpp keeps a session connected, read_only.cpp makes do without
// one, calls.cpp takes calls from submission to their outcome, and client.cpp is their public face.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/byte_queue.hpp"
#include "core/client/call_queue.hpp"
#include "core/client/client.hpp"
#include "core/client/heartbeats.hpp"
#include "core/client/host_provider.hpp"
#include "core/client/read_write_probe.hpp"
#include "core/client/sasl.hpp"
#include "core/client/timer_queue.hpp"
#include "core/client/watch_manager.hpp"
#include "core/protocol/handshake.hpp"

namespace covey::client {

// Enough for the largest usual frame: fresh pages for each would cost more than its round trip.
inline constexpr std::size_t kKeptBufferBytes = 4 * kMiB;

class Client::Parts {
 public:
  Parts(Options options, Environment environment, Instant now);

 private:
  friend class Client;

  enum class Phase : std::uint8_t { idle, dialling, greeting, open };

  struct Link {
    ConnectionId id{};
    Phase phase = Phase::idle;
    Instant greeted;
    Instant give_up = kNever;           // Unless it is open by then.
    ByteQueue input{kKeptBufferBytes};  // Only ever holds the start of a frame.
    ByteQueue output{kKeptBufferBytes};
    bool output_was_full = false;
    std::optional<SaslLogin> login;
  };

  // connection.cpp
  void begin_turn(Instant now);
  const Effects& end_turn();
  void judge_link();
  void dial();
  ConnectionId next_connection();
  [[nodiscard]] Duration attempt_limit() const;
  [[nodiscard]] Instant next_turn() const;
  void greet();
  void receive(BytesView bytes);
  void refuse_oversized_frame(std::size_t length);
  void take_greeting(BytesView frame);
  void open(const protocol::ConnectResponse& response);
  void begin_serving(const protocol::ConnectResponse& response);
  void restore_connection_state(bool new_session);
  void end_session();
  void lose_link(const std::string& reason, bool declined = false);
  void forget_link();
  void after_failed_round();
  void close(Duration timeout);
  void finish(const Outcome& reason);
  void change_state(State state, Outcome reason);
  [[nodiscard]] bool is_current(ConnectionId connection) const;
  [[nodiscard]] bool is_sure_of_session() const;
  [[nodiscard]] Outcome unavailability() const;

  // read_only.cpp
  void take_read_only_greeting(const protocol::ConnectResponse& response);
  void open_read_only(const protocol::ConnectResponse& response);
  void hear_scout(BytesView bytes);
  void leave_read_only(const Outcome& reason);

  // calls.cpp
  CallId submit(const Operation& request, const CallOptions& options, std::string_view chroot,
                Completion done);
  [[nodiscard]] Outcome admit(const Call& call) const;
  [[nodiscard]] Outcome check_size(const Call& call) const;
  CallId enqueue(Call&& call);
  void create_parents(std::string_view path, protocol::CreateMode mode, const CallOptions& options,
                      Completion done);
  void remove_watch(std::string_view path, protocol::WatcherType type);
  void take_frame(BytesView frame);
  void take_reply(const protocol::ReplyHeader& header, Reader& body);
  void continue_login(const Reply& reply);
  void fail(Call&& call, const Outcome& cause);
  void fail_all(std::vector<Call> calls, const Outcome& cause);
  void fail_writes_in_doubt(const std::function<bool(const Call&)>& in_doubt, const Outcome& cause);
  void fail_overdue_calls();
  void answer_later(Completion done, Outcome outcome);

  const Options options_;
  const Environment environment_;
  Instant now_;
  Effects effects_;
  Counts counts_;

  Session session_;
  Bytes password_;
  Zxid last_zxid_{};     // Kept across sessions, so that no server ever shows us an older state.
  ClusterId cluster_{};  // No other cluster's servers are used. Zero until one has given its id.
  std::uint64_t capabilities_ = 0;  // Those that the latest server shares.
  std::vector<Credential> credentials_;
  std::size_t max_request_bytes_ = kLargestMaxRequestBytes;  // Until a handshake tells.
  bool history_refused_ = false;                             // By a server in this round.
  bool closing_ = false;

  Link link_;
  ConnectionId last_connection_{};
  HostProvider dialer_;
  ReadWriteProbe scout_;
  Heartbeats heartbeats_;
  CallQueue calls_;
  CallId last_call_{};
  WatchManager watches_;
  TimerQueue agenda_;
  std::map<SessionListenerId, SessionHandler> observers_;
  SessionListenerId last_observer_{};
};

}  // namespace covey::client
