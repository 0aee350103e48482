#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/admin/subject.hpp"
#include "core/admin/survey.hpp"

namespace covey::admin {

inline constexpr std::string_view kMetricsType = "text/plain; version=0.0.4; charset=utf-8";

// In Prometheus's text format. No label holds anything that a user wrote.
std::string metrics_of(const Subject& subject, const std::optional<Findings>& findings);

}  // namespace covey::admin
