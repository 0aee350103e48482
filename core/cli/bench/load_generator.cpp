#include "core/cli/bench/load_generator.hpp"

#include <deque>
#include <span>
#include <stdexcept>
#include <utility>

#include "core/base/limits.hpp"
#include "core/base/text.hpp"
#include "core/cli/bench/link.hpp"
#include "core/net/resolver.hpp"
#include "core/protocol/handshake.hpp"

namespace covey::bench {
namespace {

using protocol::Opcode;

constexpr std::int32_t kSessionTimeoutMs = 40'000;
constexpr std::size_t kLargestReplyBytes = 256 * kMiB;
constexpr Clock::duration kNeverMeasure = std::chrono::years{1};

}  // namespace

struct LoadGenerator::Connection {
  enum class Session : std::uint8_t { opening, open, closed };

  struct Pending {
    std::int32_t xid;
    Operation operation;
    Clock::time_point sent;
  };

  std::size_t number = 0;
  std::unique_ptr<Link> link;
  Session session = Session::closed;
  Clock::time_point opened;
  std::int32_t last_xid = 0;
  std::deque<Pending> pending;
  std::uint64_t events = 0;
  std::uint64_t events_awaited = 0;

  [[nodiscard]] bool is_waiting() const {
    return session == Session::opening || !pending.empty() || events < events_awaited;
  }
};

LoadGenerator::LoadGenerator(Target target, std::size_t connections, Dataset& dataset)
    : target_(std::move(target)),
      dataset_(dataset),
      context_(std::make_unique<net::asio::io_context>(BOOST_ASIO_CONCURRENCY_HINT_UNSAFE)),
      connections_(connections) {
  // A look-up's thread posts to the resolver's context, and `context_` is not thread-safe.
  net::asio::io_context lookup_context;
  net::Resolver resolver(lookup_context);
  // The connections open one at a time, so as not to overflow a server's listen backlog.
  for (std::size_t number = 0; number < connections; ++number) {
    Connection& connection = connections_[number];
    connection.number = number;
    const Endpoint& server = target_.servers[number % target_.servers.size()];
    connection.link = std::make_unique<Link>(
        *context_, server,
        resolver.resolve_within(server.host, target_.silence_limit).value_or(net::Addresses{}),
        target_.tls.get(), [this, &connection] { take_frames(connection); });
    open(connection);
    run_until_answered();
  }
}

LoadGenerator::~LoadGenerator() = default;

Measurement LoadGenerator::run(std::size_t in_flight, OperationSource source,
                               Clock::duration warm_up) {
  in_flight_ = in_flight;
  source_ = std::move(source);
  measure_from_ = Clock::now() + warm_up;
  for (Connection& connection : connections_) {
    connection.opened = Clock::now();  // The set-up must not count as session latency.
    send_more(connection, connection.opened);
  }
  run_until_answered();
  return std::exchange(measurement_, {});
}

// run() asks the source about each connection in order, before it reads any reply.
void LoadGenerator::send_once(Operation operation, std::size_t count) {
  auto once = [operation, count, next = std::size_t{0}](std::size_t connection,
                                                        Clock::time_point) mutable {
    const bool is_due = connection == next && connection < count;
    next += is_due ? 1 : 0;
    return is_due ? std::optional(operation) : std::nullopt;
  };
  run(1, once, kNeverMeasure);
}

void LoadGenerator::expect_events(std::uint64_t events) {
  for (Connection& connection : connections_) {
    connection.events_awaited = events;
    if (connection.is_waiting()) {
      connection.link->read();
    }
  }
}

void LoadGenerator::await_events(std::uint64_t events, std::size_t count) {
  const auto watchers = std::span(connections_).first(std::min(count, connections_.size()));
  for (Connection& connection : watchers) {
    connection.events_awaited = events;
  }
  run(/*in_flight=*/0, nullptr);
  for (const Connection& connection : watchers) {
    if (connection.events != events) {
      connection.link->fail(text("it sent {} watch events for {}", connection.events, events));
    }
  }
}

void LoadGenerator::close() {
  reopens_ = false;
  send_once({Opcode::close_session});
}

void LoadGenerator::open(Connection& connection) {
  connection.session = Connection::Session::opening;
  connection.opened = Clock::now();
  const Bytes no_password(protocol::kPasswordBytes, '\0');
  protocol::write_frame(
      connection.link->output(),
      protocol::ConnectRequest{.timeout_ms = kSessionTimeoutMs, .password = no_password});
  connection.link->connect();
}

// A connection reads only while it awaits something, so the context stops after the last reply.
void LoadGenerator::run_until_answered() {
  context_->restart();
  last_input_ = Clock::now();
  const auto run_a_while = [this] { context_->run_until(last_input_ + target_.silence_limit); };
  for (run_a_while(); !context_->stopped(); run_a_while()) {
    for (const Connection& connection : connections_) {
      if (connection.is_waiting() && Clock::now() >= last_input_ + target_.silence_limit) {
        connection.link->fail(text("no answer for {} ms", target_.silence_limit.count()));
      }
    }
  }
}

void LoadGenerator::send_more(Connection& connection, Clock::time_point now) {
  while (connection.session == Connection::Session::open &&
         connection.pending.size() < in_flight_) {
    const auto operation = source_(connection.number, now);
    if (!operation) {
      break;
    }
    connection.last_xid = connection.last_xid % INT32_MAX + 1;
    const bool closes = operation->opcode == Opcode::close_session;
    connection.pending.push_back(
        {connection.last_xid, *operation, closes ? connection.opened : now});
    dataset_.write_request(connection.link->output(), connection.last_xid, *operation);
  }
  connection.link->flush();
  if (connection.is_waiting()) {
    connection.link->read();
  }
}

void LoadGenerator::take_frames(Connection& connection) {
  last_input_ = Clock::now();
  ByteQueue& input = connection.link->input();
  BytesView unread = input.unread();
  try {
    while (const auto frame = covey::take_frame(unread)) {
      take_frame(connection, *frame);
    }
  } catch (const std::runtime_error& error) {
    connection.link->fail(error.what());
  }
  if (claimed_length(unread).value_or(0) > kLargestReplyBytes) {
    connection.link->fail("it does not speak ZooKeeper's protocol");
  }
  input.consume(input.size() - unread.size());
  if (connection.session != Connection::Session::closed) {
    send_more(connection, last_input_);
  } else if (reopens_) {
    open(connection);
  }
}

void LoadGenerator::take_frame(Connection& connection, BytesView frame) {
  if (connection.session == Connection::Session::opening) {
    take_session(connection, frame);
    return;
  }
  const auto xid = decode<std::int32_t>(frame);
  if (xid == protocol::kPingXid) {
    return;  // Covey sends these by itself to a client that it keeps waiting.
  }
  if (xid == protocol::kEventXid) {
    dataset_.check_event(frame);
    ++connection.events;
    return;
  }
  if (connection.pending.empty()) {
    throw std::runtime_error("it sent a reply that nothing asked for");
  }
  const Connection::Pending oldest = connection.pending.front();
  connection.pending.pop_front();
  dataset_.check_reply(frame, oldest.xid, oldest.operation);
  if (oldest.operation.opcode == Opcode::close_session) {
    connection.session = Connection::Session::closed;
  }
  if (last_input_ >= measure_from_ && oldest.operation.opcode != Opcode::auth) {
    measurement_.latencies.add(last_input_ - oldest.sent);
    measurement_.elapsed = last_input_ - measure_from_;
  }
}

void LoadGenerator::take_session(Connection& connection, BytesView frame) const {
  const auto response = protocol::read_connect_response(frame);
  if (!response || response->timeout_ms <= 0) {
    throw std::runtime_error("it refused a new session");
  }
  connection.session = Connection::Session::open;
  for (const auto& [scheme, secret] : target_.credentials) {
    connection.pending.push_back({protocol::kAuthXid, {Opcode::auth}, last_input_});
    Writer(connection.link->output())
        .write_frame(protocol::RequestHeader{protocol::kAuthXid, Opcode::auth},
                     protocol::AuthRequest{0, scheme, secret});
  }
}

}  // namespace covey::bench
