#pragma once

#include <cstddef>
#include <functional>

#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {

// No workload puts more operations in one request, or more ephemeral nodes in one session. A heavy
// load is many times this size, so that a turn which took all of it would exceed its limit.
inline constexpr std::size_t kMaxOperations = 40;

// Prepares one seeded kind of heavy load, and sends it all at once. It then calls `disturb`, checks
// the load's outcome, and removes its nodes and clients. Any fault must have ended by the time that
// `disturb` returns.
void run_heavy_load(World& world, Counters& counters, Random& random,
                    const std::function<void()>& disturb);

}  // namespace covey::sim
