#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/base/byte_queue.hpp"
#include "core/base/codec.hpp"
#include "core/client/client.hpp"
#include "core/protocol/handshake.hpp"
#include "tests/core/client/printing.hpp"

namespace covey::client {

// Runs a client while the test plays its servers by hand, frame by frame.
class Script {
 public:
  static constexpr SessionId kSession{0x51};
  static constexpr protocol::Extensions kCovey{1, kDefaultMaxRequestBytes,
                                               protocol::SessionRefusal::none};
  static constexpr std::nullopt_t kZooKeeper = std::nullopt;

  struct Sent {
    protocol::RequestHeader header{};
    protocol::WriteSerial serial{};
    Bytes body;
  };
  using Answer = std::shared_ptr<std::optional<Reply>>;

  explicit Script(Options options = {})
      : client_(with_servers(std::move(options)), {.entropy = [] { return 0; }}, now_) {
    turn();
  }

  void turn(const std::function<void()>& events = [] {}) {
    client_.begin_turn(now_);
    events();
    const Effects& effects = client_.end_turn();
    next_turn_ = effects.next_turn;
    if (effects.dial) {
      dials.push_back(*effects.dial);
      dial_times.push_back(now_);
      wire_.clear();
    }
    if (effects.probe.dial) {
      probe_dials.push_back(*effects.probe.dial);
    }
    wire_ += client_.output(connection());
    if (client_.sent(connection(), client_.output(connection()).size())) {
      turn();
    }
  }

  // Advances the time, and runs only the turns that the client asks for.
  void pass(Duration time) {
    for (const Instant end = now_ + time; now_ < end;) {
      now_ = std::min(end, next_turn_);
      if (now_ == next_turn_) {
        turn();
      }
    }
  }

  // Answers the latest dial with a session, or with a timeout of 0 for none.
  void accept(std::optional<protocol::Extensions> extensions = kCovey,
              std::int32_t timeout_ms = 10'000, SessionId session = kSession,
              bool read_only = false) {
    turn([&] { client_.connected(connection()); });
    BytesView unread = wire_;
    connect_request_ = *take_frame(unread);
    wire_.clear();
    extended_ = extensions.has_value();
    Bytes frame;
    protocol::write_frame(frame, protocol::ConnectResponse{timeout_ms, session, "0123456789abcdef",
                                                           read_only, extensions});
    feed(frame);
  }

  void hang_up(std::string_view reason = "connection reset") {
    turn([&] { client_.disconnected(connection(), reason); });
  }
  void feed(BytesView bytes) {
    turn([&] { client_.receive(connection(), bytes); });
  }
  template <typename... Fields>
  void reply(const Sent& request, protocol::Error error, std::uint64_t zxid,
             const Fields&... fields) {
    Bytes frame;
    Writer(frame).write_frame(protocol::ReplyHeader{request.header.xid, Zxid{zxid}, error},
                              fields...);
    feed(frame);
  }
  void event(protocol::EventType type, std::string_view path) {
    reply({{protocol::kEventXid}}, protocol::Error::ok, 0, protocol::WatchEvent{type, 3, path});
  }

  Answer submit(const Operation& request, const CallOptions& options = {}) {
    auto answer = std::make_shared<std::optional<Reply>>();
    turn([&] {
      last_call = client_.submit(request, options, [answer](Reply&& reply) {
        EXPECT_FALSE(answer->has_value());
        *answer = std::move(reply);
      });
      EXPECT_FALSE(answer->has_value());
    });
    return answer;
  }

  // Returns what the client has sent since the last call. Pings go to `pings` instead.
  std::vector<Sent> requests() {
    std::vector<Sent> found;
    BytesView unread = wire_;
    while (const auto frame = take_frame(unread)) {
      Reader reader(*frame);
      Sent sent{reader.read<protocol::RequestHeader>()};
      if (extended_ && protocol::is_write(sent.header.opcode)) {
        sent.serial = reader.read<protocol::WriteSerial>();
      }
      sent.body = reader.rest();
      (sent.header.opcode == protocol::Opcode::ping ? pings : found).push_back(sent);
    }
    wire_.clear();
    return found;
  }
  Sent request() {
    const auto found = requests();
    EXPECT_EQ(found.size(), 1U);
    return found.at(0);
  }

  Client& client() { return client_; }
  [[nodiscard]] State state() const { return client_.session().state; }
  [[nodiscard]] Instant now() const { return now_; }
  [[nodiscard]] protocol::ConnectRequest connect_request() const {
    return *protocol::read_connect_request(connect_request_);
  }

  std::vector<Dial> dials;
  std::vector<Instant> dial_times;
  std::vector<Dial> probe_dials;
  std::vector<Sent> pings;
  CallId last_call{};

 private:
  static Options with_servers(Options options) {
    options.servers = {{"a", 1}, {"b", 2}, {"c", 3}};
    options.shuffle_servers = false;
    return options;
  }
  [[nodiscard]] ConnectionId connection() const { return dials.back().connection; }

  Instant now_{std::chrono::hours{1}};
  Instant next_turn_;
  Client client_;
  Bytes wire_;
  Bytes connect_request_;
  bool extended_ = false;
};

}  // namespace covey::client
