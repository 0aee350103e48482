#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "tests/sim/seeded/seeded_run.hpp"

namespace covey::sim {

// The combined results of any number of seeds.
struct RunSummary {
  std::uint64_t seeds = 0;
  Duration simulated{};
  Counters counters;
  std::map<std::uint64_t, std::string> failures;  // By seed.

  void add(std::uint64_t seed, const RunResult& result);
  void add(const RunSummary& more);
};

// Runs the seeds in child processes, one for each core. A seed that crashes or hangs its process
// fails like any other. Failures are printed as they come, and many of them end the run early.
RunSummary run_seeds(std::uint64_t first, std::uint64_t last);

}  // namespace covey::sim
