#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {

struct RunResult {
  std::optional<std::string> violation;
  Duration simulated{};
  std::uint64_t digest = 0;
  Counters counters;
};

// The seed decides everything: the ensemble and its settings, the clients and the faults.
RunResult run_seed(std::uint64_t seed, Tracing tracing = Tracing::off);

}  // namespace covey::sim
