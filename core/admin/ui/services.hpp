#pragma once

// Shows the service registry. A service is a node whose children hold Curator's instance records.

#include "core/admin/monitor/acl_filtered_view.hpp"
#include "core/admin/monitor/tree_scanner.hpp"
#include "core/base/json.hpp"

namespace covey::admin {

Json describe_services(const PathSet& services, AclFilteredView view);

}  // namespace covey::admin
