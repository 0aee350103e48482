#include "tests/sim/seeded/seeded_run.hpp"

#include <chrono>
#include <exception>

#include "tests/sim/seeded/nemesis.hpp"
#include "tests/sim/workloads/load.hpp"

namespace covey::sim {
namespace {

using namespace std::chrono_literals;

// Small sizes make a short run roll segments, purge, and send snapshots in many slices.
server::Options server_options(Random& random) {
  const server::Options usual;
  return {
      .election_timeout = random.pick({200ms, usual.election_timeout}),
      .disk_stall_limit = random.pick({700ms, usual.disk_stall_limit}),
      .leaderless_grace = random.pick({300ms, usual.leaderless_grace}),
      .min_session_timeout = 1s,
      .reap_interval = random.pick({300ms, usual.reap_interval}),
      .batch_bytes = random.pick({std::size_t{1}, std::size_t{400}, usual.batch_bytes}),
      .history_bytes = random.pick({std::size_t{1}, 4 * kKiB, 32 * kKiB, usual.history_bytes}),
      .segment_bytes = random.pick({kKiB, 8 * kKiB, 64 * kKiB, 2 * kMiB}),
      .snapshot_log_bytes = random.pick({kKiB, 16 * kKiB, 64 * kMiB}),
      .snapshot_slice_bytes = random.pick({std::size_t{100}, 2 * kKiB, usual.snapshot_slice_bytes}),
      .snapshots_kept = random.pick({std::size_t{1}, usual.snapshots_kept}),
      .last_counter_of_epoch =
          random.one_in(6) ? random.pick({40U, 300U}) : usual.last_counter_of_epoch,
  };
}

WorldOptions world_options(std::uint64_t seed, bool verbose) {
  Random random(~seed);
  WorldOptions options{
      .seed = seed,
      .voters = random.pick({1U, 3U, 3U, 3U, 3U, 3U, 5U, 5U}),
      .observers = random.pick({0U, 0U, 0U, 0U, 1U, 2U}),
      .server = server_options(random),
      .network = {.max_delay = random.pick({100us, 500us, 3000us}),
                  .hiccup_odds = random.pick({0U, 50U, 500U}),
                  .max_hiccup = random.pick({5ms, 60ms}),
                  .split_odds = random.pick({3U, 30U}),
                  .buffer_bytes = random.pick({kKiB, 8 * kKiB, 64 * kKiB, kMiB})},
      .disk = {.max_delay = random.pick({200us, 2000us, 10'000us}),
               .hiccup_odds = random.pick({0U, 30U}),
               .max_hiccup = random.pick({20ms, 150ms}),
               .separate_log_disk = random.one_in(3)},
      .max_drift_ppm = random.pick({0, 200, 20'000}),
      .verbose = verbose,
  };
  if (options.voters > 1 && random.one_in(3)) {
    options.server.policy.reconfig = true;
    options.server.access.skip_acl = true;
  }
  return options;
}

void describe(const WorldOptions& options, const Timeline& timeline) {
  const server::Options& server = options.server;
  timeline.note("world", "{} voters, {} observers, election timeout {} ms, last counter {}",
                options.voters, options.observers, server.election_timeout.count(),
                server.last_counter_of_epoch);
  timeline.note("world", "bytes: batch {}, history {}, segment {}, snapshot after {}, slice {}",
                server.batch_bytes, server.history_bytes, server.segment_bytes,
                server.snapshot_log_bytes, server.snapshot_slice_bytes);
}

// Values that fill the servers' own queues need a network that can carry them in time.
std::size_t most_padding(Random& random, const NetworkOptions& network) {
  return network.buffer_bytes >= 64 * kKiB && random.one_in(12) ? 300 * kKiB
                                                                : random.pick({0U, 100U, 1500U});
}

void play(World& world, const WorldOptions& options, Tally& tally) {
  Random random = world.random().fork();
  Nemesis nemesis(world, tally);
  world.referee().guard_sessions(world.clients());
  for (std::uint64_t left = random.one_in(4) ? random.between(1, 3) : 0; left > 0; --left) {
    nemesis.strike();
  }
  nemesis.relent();
  world.await_agreement();

  Load load(world, tally, most_padding(random, options.network));
  nemesis.set_load(load);
  for (std::uint64_t left = random.between(4, 24); left > 0; --left) {
    nemesis.strike();
  }
  if (world.referee().leader_changes() == 0 || !tally.contains("fault: power cut")) {
    nemesis.relent();
    world.await("a leader", [&] { return world.leader() != nullptr; });
    load.surge();
    nemesis.cut_power_of(*world.leader());
  }
  world.run_for(random.between(0ms, 1s));

  nemesis.relent();
  nemesis.readmit_everyone();
  load.finish();
  world.await_agreement();
  world.timeline().expect(world.referee().leader_changes() > 0, "the leader never changed");

  // What is left on the disks must give the same state again.
  for (ServerProcess& server : world.servers()) {
    server.cut_power();
  }
  nemesis.relent();
  world.await_agreement();
}

void count_paths(World& world, Tally& tally) {
  tally["leader changes"] += world.referee().leader_changes();
  tally["members rebuilt"] += world.referee().rebuilds();
  for (const ServerProcess& server : world.servers()) {
    tally["sync: DIFF"] += server.syncs().diff;
    tally["sync: TRUNC"] += server.syncs().trunc;
    tally["sync: SNAP"] += server.syncs().snap;
  }
}

}  // namespace

RunResult run_seed(std::uint64_t seed, bool verbose) {
  const WorldOptions options = world_options(seed, verbose);
  RunResult result;
  World world(options);
  describe(options, world.timeline());
  try {
    play(world, options, result.tally);
  } catch (const std::exception& error) {
    result.violation = error.what();
  }
  count_paths(world, result.tally);
  ++result.tally[text("seeds: {} voters", options.voters)];
  result.tally["seeds: with reconfig"] += options.server.policy.reconfig ? 1 : 0;
  result.tally["seeds: with observers"] += options.observers > 0 ? 1 : 0;
  result.simulated = world.now();
  result.digest = world.timeline().digest();
  return result;
}

}  // namespace covey::sim
