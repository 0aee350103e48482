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

  std::deque<JsonArray> samples_;  // Each sample has one value for each figure.
  server::Metrics last_metrics_;
  std::optional<Duration> last_uptime_;
};

}  // namespace covey::admin
