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

namespace covey::bench {

using Clock = std::chrono::steady_clock;

// Gives the next request to send, or nothing once there are no more.
using Source = std::function<std::optional<Request>(Clock::time_point now)>;

Source counted(std::size_t count, std::function<Request(std::uint32_t index)> make);

// Of the replies that arrived after the warm-up.
struct Measurement {
  Histogram latencies;
  Clock::duration elapsed{};
};

// Sessions spread evenly over some servers, all driven by the calling thread. It never reconnects:
// a lost connection, a long silence or a wrong reply throws, with the server's name.
class Load {
 public:
  Load(const std::vector<client::Address>& servers, std::size_t connections, Dataset dataset);
  ~Load();

  // Keeps that many requests in flight on each connection, until the last has been answered.
  Measurement run(std::size_t in_flight, Source source, Clock::duration warm_up = {});

  void send_on_each_connection(Request request);

 private:
  class Driver;
  std::unique_ptr<Driver> driver_;
};

}  // namespace covey::bench
