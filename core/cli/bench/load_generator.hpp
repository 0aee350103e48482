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

namespace covey::net {
class CertificateTls;
}

namespace covey::bench {

using Clock = std::chrono::steady_clock;

// Gives a connection's next request, or nothing once it has no more.
using OperationSource =
    std::function<std::optional<Operation>(std::size_t connection, Clock::time_point now)>;

OperationSource counted(std::size_t count, std::function<Operation(std::uint32_t index)> make);

struct Target {
  std::vector<Endpoint> servers;
  std::vector<client::Credential> credentials;
  std::shared_ptr<const net::CertificateTls> tls;  // Null for plain connections.
  Milliseconds silence_limit{30'000};
};

// Of the replies that arrived after the warm-up.
struct Measurement {
  Histogram latencies;
  Clock::duration elapsed{};
};

// Sessions spread evenly over some servers, all driven by the calling thread. It repairs nothing:
// a lost connection, a long silence or a wrong reply throws, with the server's name.
class LoadGenerator {
 public:
  static constexpr std::size_t kAll = ~std::size_t{0};

  LoadGenerator(Target target, std::size_t connections, Dataset& dataset);
  ~LoadGenerator();

  // Keeps that many requests in flight on each connection, until the last has been answered.
  // A connection whose session is closed opens another, and the close's latency counts from then.
  Measurement run(std::size_t in_flight, OperationSource source, Clock::duration warm_up = {});
  // On each of the first `count` connections, or on all.
  void send_once(Operation operation, std::size_t count = kAll);
  // Makes the next run also last until every connection has had this many watch events.
  void expect_events(std::uint64_t events);
  // Until each of those has had this many watch events since it opened. More is an error.
  void await_events(std::uint64_t events, std::size_t count = kAll);
  void close();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace covey::bench
