#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/admin/monitor/metrics.hpp"

namespace covey::admin {

inline constexpr std::string_view kPrometheusContentType =
    "text/plain; version=0.0.4; charset=utf-8";

// Returns the metrics in Prometheus's text format.
std::string prometheus_text(const std::vector<Metric>& metrics);

}  // namespace covey::admin
