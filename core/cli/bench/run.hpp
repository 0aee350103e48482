#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "core/cli/bench/load.hpp"

namespace covey::bench {

struct Plan {
  std::string servers = "127.0.0.1:2181";  // A connection string.
  std::string workload = "mixed";          // read, write, mixed or create.
  std::size_t connections = 30;
  std::size_t in_flight = 32;
  std::size_t value_bytes = 100;
  std::uint32_t keys = 2000;
  unsigned read_percent = 90;  // Of the mixed workload.
  double seconds = 10;
  double warm_up_seconds = 2;
  bool keep = false;
};

// Makes the plan's nodes under a new root, measures the workload, and deletes them again.
Measurement run(const Plan& plan);

}  // namespace covey::bench
