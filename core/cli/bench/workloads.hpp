#pragma once

// The workloads of `covey bench`.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/cli/bench/load_generator.hpp"

namespace covey::bench {

struct Plan;

struct Workload {
  std::string_view name;
  std::string_view description;  // Says what one operation is, for --help.
  Measurement (*measure)(const Plan&, LoadGenerator&, const Dataset&);
  bool can_be_watched = false;
  bool is_one_at_a_time = false;
};

std::span<const Workload> workloads();

struct Plan {
  Target target;
  std::string chroot;
  std::string workload = "mixed";
  Dataset::Shape shape;
  std::size_t connections = 30;
  std::size_t in_flight = 32;
  std::size_t watchers = 0;    // This many connections watch all the nodes recursively.
  unsigned read_percent = 90;  // Only the mixed workload uses it.
  double seconds = 10;
  double warm_up_seconds = 2;
  bool keep = false;

  [[nodiscard]] const Workload& selected_workload() const;
};

// Makes the plan's nodes under a new root, measures the workload, and deletes them again.
Measurement run(const Plan& plan);

}  // namespace covey::bench
