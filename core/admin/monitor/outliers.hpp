#pragma once

#include "core/admin/monitor/acl_filtered_view.hpp"
#include "core/admin/monitor/tree_scanner.hpp"
#include "core/admin/server_info.hpp"
#include "core/base/json.hpp"

namespace covey::admin {

// Adds the lists `watched`, `largest`, `widest` and `sequences` to an object. Each entry has a path
// and a value.
void add_outliers(JsonObject& object, const ServerInfo& info, const ScanResult& scan,
                  Caller caller);

}  // namespace covey::admin
