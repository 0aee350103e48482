#include "core/admin/ui/chart_history.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "core/admin/monitor/metrics.hpp"

namespace covey::admin {
namespace {

using server::Histogram;

// A sample holds its values in this order.
constexpr std::array kFigures{"time",     "epoch",     "reads",    "writes",
                              "read_p99", "write_p50", "write_p99"};

// The requests that a histogram counted between two readings.
class HistogramDelta {
 public:
  HistogramDelta(const Histogram& before, const Histogram& after) {
    for (std::size_t bucket = 0; bucket < Histogram::kBuckets; ++bucket) {
      counts_.at(bucket) = static_cast<double>(after.counts.at(bucket) - before.counts.at(bucket));
    }
  }

  [[nodiscard]] std::int64_t rate(Duration elapsed) const {
    return std::llround(count() / in_seconds(elapsed));
  }

  // The result is interpolated within its bucket, as in Prometheus. It is null without requests.
  [[nodiscard]] Json quantile(double fraction) const {
    double rank = fraction * count();
    Duration lower{};
    for (std::size_t bucket = 0; bucket < Histogram::kBuckets; ++bucket) {
      const Duration upper = Histogram::upper_bound(bucket);
      if (const double inside = counts_.at(bucket); inside > 0 && rank <= inside) {
        return std::chrono::round<Duration>(lower + ((upper - lower) * (rank / inside))).count();
      }
      rank -= counts_.at(bucket);
      lower = upper;
    }
    return nullptr;
  }

 private:
  [[nodiscard]] double count() const { return std::reduce(counts_.begin(), counts_.end()); }

  std::array<double, Histogram::kBuckets> counts_{};
};

}  // namespace

void ChartHistory::sample(const ServerInfo& info) {
  const server::Metrics& metrics = info.metrics();
  const Duration uptime = info.uptime();
  if (last_uptime_ && uptime > *last_uptime_) {
    const server::Report report = info.report();
    const Duration elapsed = uptime - *last_uptime_;
    const HistogramDelta reads(last_metrics_.read_latency, metrics.read_latency);
    const HistogramDelta writes(last_metrics_.write_latency, metrics.write_latency);
    samples_.push_back(JsonArray{raw(info.time()),
                                 has_leader(report) ? Json(raw(report.epoch)) : Json(),
                                 reads.rate(elapsed), writes.rate(elapsed), reads.quantile(0.99),
                                 writes.quantile(0.5), writes.quantile(0.99)});
  }
  if (samples_.size() > kMaxSamples) {
    samples_.pop_front();
  }
  last_metrics_ = metrics;
  last_uptime_ = uptime;
}

Json ChartHistory::json() const {
  JsonObject columns;
  for (std::size_t i = 0; i < kFigures.size(); ++i) {
    columns[kFigures.at(i)] =
        json_array(samples_, [i](const JsonArray& sample) { return sample[i]; });
  }
  return columns;
}

}  // namespace covey::admin
