#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/admin/monitor/tree_scanner.hpp"
#include "core/admin/server_info.hpp"

namespace covey::admin {

inline constexpr std::string_view kPrometheusContentType =
    "text/plain; version=0.0.4; charset=utf-8";

// In Prometheus's text format. No label holds anything that a user wrote.
std::string prometheus_text(const ServerInfo& info, const std::optional<ScanResult>& findings);

}  // namespace covey::admin
