#pragma once

// Reads the queues of locks, elections and semaphores, whichever library made them.
// docs/recipes.md has the layouts.

#include "core/admin/json.hpp"
#include "core/admin/monitor/acl_filtered_view.hpp"
#include "core/admin/monitor/tree_scanner.hpp"

namespace covey::admin {

bool is_lock_contender(const tree::Node& node);

// Who holds and who waits in each of these parents of contenders, longest queue first.
Json describe_locks(const PathSet& queues, AclFilteredView view);

}  // namespace covey::admin
