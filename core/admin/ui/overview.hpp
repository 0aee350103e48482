#pragma once

#include "core/admin/json.hpp"
#include "core/admin/server_info.hpp"
#include "core/admin/ui/chart_history.hpp"

namespace covey::admin {

// What the page shows of this server and its ensemble. It names no znode.
Json overview_of(const ServerInfo& info, const ChartHistory& history);

}  // namespace covey::admin
