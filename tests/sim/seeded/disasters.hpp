#pragma once

// Endings of a seed in which an operator's action can lose writes. Each needs servers that agree
// and have no clients, and ends with all of them in agreement again.

#include "tests/sim/workloads/workload.hpp"
#include "tests/sim/world/world.hpp"

namespace covey::sim {

// The "lost" majority comes back first and goes on. It must keep its writes, and its leader.
void recover_beside_living_majority(World& world, Random& random);
// The survivor lacks writes and a lock's grant. No rival gets the lock early, and a member that
// turns up with the writes keeps them.
void recover_from_stale_survivor(World& world, Random& random);
// An old copy goes unnoticed, and a quorum goes on without some writes. Their only holder must
// keep them, and a recovery from it must bring them back.
void lose_writes_to_old_copy(World& world, Random& random);

}  // namespace covey::sim
