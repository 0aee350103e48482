#pragma once

#include <deque>
#include <memory>
#include <set>
#include <vector>

#include "tests/sim/workloads/bystander.hpp"
#include "tests/sim/workloads/workload.hpp"

namespace covey::sim {

// A few clients with seeded options, which keep every workload going until finish().
class Load {
 public:
  // Needs a working ensemble, to create the workloads' nodes.
  Load(World& world, Counters& counters, std::size_t max_padding);
  Load(const Load&) = delete;
  Load& operator=(const Load&) = delete;
  ~Load() = default;

  // Every client works flat out for a moment, so that a fault finds calls in flight.
  void start_burst();
  // Keeps a Bystander on the server from now on.
  void add_bystander(ServerProcess& server);
  void set_paused(bool paused) { paused_ = paused; }
  [[nodiscard]] const std::deque<Actor>& actors() const { return context_.actors; }
  [[nodiscard]] ClientProcess& verifier() const { return context_.verifier; }

  // Call this once the faults have stopped. It verifies each workload, closes the clients, and
  // checks that they leave nothing behind.
  void finish();

 private:
  void add_actor();
  void add_reader(ServerProcess& server);
  void keep_watching(ServerProcess& server, Bystander* bystander);
  void keep_acting(const Actor& actor);
  void act(const Actor& actor);
  void await_calls();
  void check_back_pressure();
  void close_clients();

  WorkloadContext context_;
  std::vector<std::unique_ptr<Workload>> workloads_;
  std::vector<Workload*> mix_;  // A workload appears as often as its weight.
  std::vector<Workload*> readers_mix_;
  std::set<ServerId> with_bystanders_;
  std::deque<Bystander> bystanders_;  // The network refers to each, even after it has left.
  Duration longest_gap_;
  std::uint64_t longest_burst_;
  bool paused_ = false;
  bool finishing_ = false;
};

}  // namespace covey::sim
