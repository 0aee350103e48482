#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/cli/bench/dataset.hpp"
#include "core/cli/bench/histogram.hpp"
#include "core/client/options.hpp"

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}

namespace covey::net {
class CertificateTls;
}

namespace covey::bench {

using Clock = std::chrono::steady_clock;

// Returns a connection's next operation, or nothing once the connection has no more.
using OperationSource =
    std::function<std::optional<Operation>(std::size_t connection, Clock::time_point now)>;

struct Target {
  std::vector<Endpoint> servers;
  std::vector<client::Credential> credentials;
  std::shared_ptr<const net::CertificateTls> tls;  // Plain connections have none.
  Milliseconds silence_limit{30'000};
};

// Covers the replies that arrived after the warm-up.
struct Measurement {
  Histogram latencies;
  Clock::duration elapsed{};
};

// Drives sessions that are spread evenly over some servers, on the calling thread. It repairs
// nothing: a lost connection, a long silence or a wrong reply throws an error that names the
// server.
class LoadGenerator {
 public:
  static constexpr std::size_t kAll = ~std::size_t{0};

  LoadGenerator(Target target, std::size_t connections, Dataset& dataset);
  ~LoadGenerator();

  // Keeps that many requests in flight on each connection, until the last has been answered.
  // A connection whose session is closed opens another. A close's latency counts from the opening.
  Measurement run(std::size_t in_flight, OperationSource source, Clock::duration warm_up = {});
  // Sends the operation on each of the first `count` connections, and waits for the replies.
  void send_once(Operation operation, std::size_t count = kAll);
  // Makes the next run also last until every connection has had this many watch events.
  void expect_events(std::uint64_t events);
  // Waits until each of the first `count` connections has had this many watch events in all. More
  // events are an error.
  void await_events(std::uint64_t events, std::size_t count = kAll);
  void close();

 private:
  struct Connection;

  static void open(Connection& connection);
  void run_until_answered();
  void send_more(Connection& connection, Clock::time_point now);
  void take_frames(Connection& connection);
  void take_frame(Connection& connection, BytesView frame);
  void take_session(Connection& connection, BytesView frame) const;

  Target target_;
  Dataset& dataset_;
  std::unique_ptr<boost::asio::io_context> context_;
  std::vector<Connection> connections_;
  bool reopens_ = true;
  std::size_t in_flight_ = 0;
  OperationSource source_;
  Clock::time_point last_input_;
  Clock::time_point measure_from_;
  Measurement measurement_;
};

}  // namespace covey::bench
