#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>

#include "core/admin/server_info.hpp"
#include "core/base/json.hpp"

namespace covey::admin {

// Keeps five minutes of rates and latencies, so that the charts are full when the page opens.
class ChartHistory {
 public:
  static constexpr std::chrono::seconds kInterval{1};

  void sample(const ServerInfo& info);

  // Returns an array for each figure. Rates are per second. Latencies are in microseconds, or null.
  [[nodiscard]] Json json() const;

 private:
  static constexpr std::size_t kMaxSamples = 300;

  struct Sample {
    std::int64_t time;
    std::optional<std::uint32_t> epoch;  // It is unset while the server has no leader.
    std::int64_t reads;
    std::int64_t writes;
    std::optional<std::int64_t> read_p99;
    std::optional<std::int64_t> write_p50;
    std::optional<std::int64_t> write_p99;
  };

  std::deque<Sample> samples_;
  server::Metrics last_metrics_;
  std::optional<Duration> last_uptime_;
};

}  // namespace covey::admin
