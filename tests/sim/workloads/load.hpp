#pragma once

#include <memory>
#include <vector>

#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {

// A few clients of seeded kinds that keep every workload going, until finish().
class Load {
 public:
  // Needs a working ensemble, to create the workloads' nodes.
  Load(World& world, Tally& tally, std::size_t most_padding);
  Load(const Load&) = delete;
  Load& operator=(const Load&) = delete;
  ~Load() = default;

  // Every client works flat out for a moment, so that a fault finds calls in flight.
  void surge();
  void set_resting(bool resting) { resting_ = resting; }
  [[nodiscard]] const std::deque<Actor>& actors() const { return stage_.actors; }
  [[nodiscard]] ClientProcess& auditor() const { return stage_.auditor; }

  // Once the faults have stopped: audits each workload, closes the clients, and checks that they
  // leave nothing behind.
  void finish();

 private:
  void add_actor();
  void add_reader(ServerProcess& server);
  void keep_acting(const Actor& actor);
  void act(const Actor& actor);
  void await_calls();
  void check_back_pressure();
  void close_clients();

  Stage stage_;
  std::vector<std::unique_ptr<Workload>> workloads_;
  std::vector<Workload*> mix_;  // Each as often as its weight.
  std::vector<Workload*> readers_mix_;
  Duration longest_rest_;
  std::uint64_t longest_burst_;
  bool resting_ = false;
  bool finishing_ = false;
};

}  // namespace covey::sim
