#pragma once

#include <cstddef>

#include "tests/sim/world/server_process.hpp"
#include "tests/sim/world/timeline.hpp"

namespace covey::sim {

// The size of the largest request or transaction, which a server cannot divide.
struct LargestStep {
  std::size_t operations;
  std::size_t bytes;
};

// Checks that the server's last turn was bounded. The limit comes from the options and from what a
// driver can see. It does not grow with the tree, the sessions, the watches or any backlog.
void check_turn(Timeline& timeline, const ServerProcess& server, LargestStep step);

}  // namespace covey::sim
