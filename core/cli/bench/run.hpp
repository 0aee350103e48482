#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "core/cli/bench/load.hpp"

namespace covey::bench {

inline constexpr std::array kWorkloads{"read",  "write", "mixed",    "create", "list",
                                       "multi", "churn", "sessions", "notify", "registry"};

struct Plan {
  Target target;
  std::string chroot;
  std::string workload = "mixed";
  Dataset::Shape shape;
  std::size_t connections = 30;
  std::size_t in_flight = 32;
  std::size_t watchers = 0;    // Connections with a recursive watch on all the nodes.
  unsigned read_percent = 90;  // Of the mixed workload.
  double seconds = 10;
  double warm_up_seconds = 2;
  bool keep = false;
};

// Makes the plan's nodes under a new root, measures the workload, and deletes them again.
Measurement run(const Plan& plan);

}  // namespace covey::bench
