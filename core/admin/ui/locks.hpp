#pragma once

// Shows the queues of locks, elections and semaphores, whether Covey, Curator or kazoo made them.
// docs/recipes.md describes their nodes.

#include "core/admin/monitor/acl_filtered_view.hpp"
#include "core/admin/monitor/tree_scanner.hpp"
#include "core/base/json.hpp"

namespace covey::admin {

// Returns the holders and waiters of the lock at each path. The longest queue comes first.
Json describe_locks(const PathSet& queues, AclFilteredView view);

}  // namespace covey::admin
