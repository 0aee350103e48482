#pragma once

// What the four-letter words, the HTTP commands, the metrics and the page all tell, each in its
// own format.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/admin/server_info.hpp"

namespace covey::admin {

inline constexpr std::string_view kNotServing =
    "This ZooKeeper instance is not currently serving requests";
inline constexpr std::string_view kCoveyPrefix = "covey_";

struct Metric {
  // ZooKeeper's if it means the same there, and otherwise it begins with kCoveyPrefix.
  std::string_view name;
  double value;
  std::string_view help;
  bool is_counter;
};

template <typename Value>
using NamedValues = std::vector<std::pair<std::string_view, Value>>;

// Together they are the lines of mntr.
NamedValues<std::string_view> text_metrics(const server::Report& report);
std::vector<Metric> metrics_for_mntr(const ServerInfo& info, const server::Report& report);

NamedValues<std::string> environment_of(const ServerInfo& info);
NamedValues<std::uint64_t> directory_sizes(const ServerInfo& info);

std::string_view name_of(server::Mode mode);
bool has_leader(const server::Report& report);  // A standalone server is its own.
std::size_t node_count(const server::Report& report);
std::int64_t whole_ms(Duration duration);
double in_seconds(Duration duration);
double average_ms(const server::LatencyStats& latency);

}  // namespace covey::admin
