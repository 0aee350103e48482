#include "core/cli/bench/load.hpp"

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <cstring>
#include <deque>
#include <stdexcept>
#include <utility>

#include "core/base/limits.hpp"
#include "core/base/text.hpp"
#include "core/wire/handshake.hpp"
#include "core/wire/stream.hpp"

namespace covey::bench {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::int32_t kSessionTimeoutMs = 40'000;
constexpr std::chrono::seconds kSilenceLimit{30};
constexpr std::size_t kFirstInputBytes = 16 * kKiB;
constexpr std::size_t kLargestReplyBytes = kLargestMaxRequestBytes + kKiB;

struct Pending {
  std::int32_t xid;
  Request request;
  Clock::time_point sent;
};

struct Connection {
  client::Address server;
  tcp::socket socket;
  bool has_session = false;
  std::int32_t last_xid = 0;
  std::deque<Pending> pending;
  Bytes input = Bytes(kFirstInputBytes, '\0');
  std::size_t input_used = 0;
  Bytes output;
  Bytes overflow;  // What the socket did not take at once. `output` waits behind it.
};

[[noreturn]] void fail(const Connection& connection, std::string_view cause) {
  throw std::runtime_error(text("server {}: {}", printable(to_string(connection.server)), cause));
}

[[noreturn]] void fail(const Connection& connection, const error_code& error) {
  fail(connection, text("the connection ended ({}). {}", error.message(),
                        connection.has_session
                            ? "Did it lose its leader, or is the value over its jute.maxbuffer?"
                            : "Is it serving, and does maxClientCnxns allow this many?"));
}

}  // namespace

Source counted(std::size_t count, std::function<Request(std::uint32_t index)> make) {
  return [count, make = std::move(make), next = std::uint32_t{0}](Clock::time_point) mutable {
    return next < count ? std::optional(make(next++)) : std::nullopt;
  };
}

class Load::Driver {
 public:
  Driver(const std::vector<client::Address>& servers, std::size_t connections, Dataset dataset)
      : dataset_(std::move(dataset)) {
    // One at a time, so as not to overflow a server's queue of new connections.
    for (std::size_t index = 0; index < connections; ++index) {
      open(connections_.emplace_back(servers[index % servers.size()], tcp::socket(context_)));
      run_until_answered();
    }
  }

  Measurement run(std::size_t in_flight, Source source, Clock::duration warm_up) {
    in_flight_ = in_flight;
    source_ = std::move(source);
    measurement_ = {};
    measure_from_ = Clock::now() + warm_up;
    for (Connection& connection : connections_) {
      send_more(connection, Clock::now());
    }
    run_until_answered();
    return std::exchange(measurement_, {});
  }

  [[nodiscard]] std::size_t connections() const { return connections_.size(); }

 private:
  void open(Connection& connection) {
    const auto& [host, port] = connection.server;
    error_code unresolved;
    const auto endpoints = tcp::resolver(context_).resolve(host, std::to_string(port), unresolved);
    if (unresolved) {
      fail(connection, unresolved.message());
    }
    asio::async_connect(connection.socket, endpoints, [&](error_code error, const tcp::endpoint&) {
      if (error) {
        fail(connection, error.message());
      }
      connection.socket.set_option(tcp::no_delay(true));
      connection.socket.non_blocking(true);
      const Bytes no_password(wire::kPasswordBytes, '\0');
      wire::write_frame(connection.output, wire::ConnectRequest{.timeout_ms = kSessionTimeoutMs,
                                                                .password = no_password});
      flush(connection);
      receive(connection);
    });
  }

  // A connection reads only while it is owed something, so the context stops with the last reply.
  void run_until_answered() {
    context_.restart();
    heard_ = Clock::now();
    const auto run_a_while = [this] { context_.run_until(heard_ + kSilenceLimit); };
    for (run_a_while(); !context_.stopped(); run_a_while()) {
      for (const Connection& connection : connections_) {
        const bool waiting = !connection.has_session || !connection.pending.empty();
        if (waiting && Clock::now() >= heard_ + kSilenceLimit) {
          fail(connection, text("no answer for {} s", kSilenceLimit.count()));
        }
      }
    }
  }

  void send_more(Connection& connection, Clock::time_point now) {
    while (connection.pending.size() < in_flight_) {
      const auto request = source_(now);
      if (!request) {
        break;
      }
      connection.last_xid = connection.last_xid % INT32_MAX + 1;
      connection.pending.push_back({connection.last_xid, *request, now});
      dataset_.write_request(connection.output, connection.last_xid, *request);
    }
    flush(connection);
    if (!connection.has_session || !connection.pending.empty()) {
      receive(connection);
    }
  }

  static void flush(Connection& connection) {
    if (connection.output.empty() || !connection.overflow.empty()) {
      return;
    }
    error_code error;
    const std::size_t taken = connection.socket.write_some(asio::buffer(connection.output), error);
    if (error && error != asio::error::would_block) {
      fail(connection, error);
    }
    connection.overflow.assign(connection.output, taken);
    connection.output.clear();
    if (!connection.overflow.empty()) {
      asio::async_write(connection.socket, asio::buffer(connection.overflow),
                        [&connection](error_code late_error, std::size_t) {
                          if (late_error) {
                            fail(connection, late_error);
                          }
                          connection.overflow.clear();
                          flush(connection);
                        });
    }
  }

  void receive(Connection& connection) {
    if (connection.input_used == connection.input.size()) {
      connection.input.resize(2 * connection.input.size());
    }
    connection.socket.async_read_some(asio::buffer(connection.input) + connection.input_used,
                                      [this, &connection](error_code error, std::size_t bytes) {
                                        if (error) {
                                          fail(connection, error);
                                        }
                                        connection.input_used += bytes;
                                        take_replies(connection);
                                      });
  }

  void take_replies(Connection& connection) {
    heard_ = Clock::now();
    BytesView unread(connection.input.data(), connection.input_used);
    while (const auto frame = wire::take_frame(unread)) {
      take_reply(connection, *frame);
    }
    if (wire::claimed_length(unread).value_or(0) > kLargestReplyBytes) {
      fail(connection, "it does not speak ZooKeeper's protocol");
    }
    std::memmove(connection.input.data(), unread.data(), unread.size());
    connection.input_used = unread.size();
    send_more(connection, heard_);
  }

  void take_reply(Connection& connection, BytesView frame) {
    if (!connection.has_session) {
      const auto response = wire::read_connect_response(frame);
      if (!response || response->timeout_ms <= 0) {
        fail(connection, "it refused a new session");
      }
      connection.has_session = true;
      return;
    }
    if (connection.pending.empty()) {
      fail(connection, "it sent a reply that nothing asked for");
    }
    const Pending oldest = connection.pending.front();
    connection.pending.pop_front();
    try {
      dataset_.check_reply(frame, oldest.xid, oldest.request);
    } catch (const std::runtime_error& wrong) {
      fail(connection, wrong.what());
    }
    if (heard_ >= measure_from_) {
      measurement_.latencies.add(heard_ - oldest.sent);
      measurement_.elapsed = heard_ - measure_from_;
    }
  }

  asio::io_context context_{BOOST_ASIO_CONCURRENCY_HINT_UNSAFE};
  std::deque<Connection> connections_;
  Dataset dataset_;
  std::size_t in_flight_ = 0;
  Source source_;
  Clock::time_point heard_;
  Clock::time_point measure_from_;
  Measurement measurement_;
};

Load::Load(const std::vector<client::Address>& servers, std::size_t connections, Dataset dataset)
    : driver_(std::make_unique<Driver>(servers, connections, std::move(dataset))) {}

Load::~Load() = default;

Measurement Load::run(std::size_t in_flight, Source source, Clock::duration warm_up) {
  return driver_->run(in_flight, std::move(source), warm_up);
}

// Every connection is given its first request before any reply is read.
void Load::send_on_each_connection(Request request) {
  run(1, counted(driver_->connections(), [request](std::uint32_t) { return request; }));
}

}  // namespace covey::bench
