#pragma once

// Reads the registry: Curator's records of instances, each under a node named for its service.

#include "core/admin/json.hpp"
#include "core/admin/monitor/acl_filtered_view.hpp"
#include "core/admin/monitor/tree_scanner.hpp"

namespace covey::admin {

// A quick guess, which parses nothing.
bool is_service_instance(const tree::Node& node);

Json describe_services(const PathSet& services, AclFilteredView view);

}  // namespace covey::admin
