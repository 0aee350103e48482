#pragma once

// The last phase of some seeds, in which an operator's action can lose writes. Each function needs
// servers that have converged and have no clients, and leaves them converged again.

#include "tests/sim/workloads/workload.hpp"
#include "tests/sim/world/world.hpp"

namespace covey::sim {

// The majority that was thought lost comes back first, and takes writes. It must keep those writes,
// and its leader.
void recover_beside_living_majority(World& world, Random& random);
// The survivor lacks some writes and the grant of a lock. No rival may get the lock early, and a
// member that returns with those writes must keep them.
void recover_from_stale_survivor(World& world, Random& random);
// An old copy goes unnoticed, and a quorum goes on without some writes. Their only holder must
// keep them, and a recovery from it must bring them back.
void lose_writes_to_old_copy(World& world, Random& random);

}  // namespace covey::sim
