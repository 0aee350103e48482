// Syncs of the log that overlap on a slow disk.

#include <algorithm>

#include "core/storage/log_reader.hpp"
#include "core/storage/snapshot.hpp"
#include "tests/sim/scenarios/scenario.hpp"

namespace covey::sim {
namespace {

using Writes = std::vector<Pending<client::Reply>>;

// Makes enough writes for the server to judge its disk, and to preallocate many pages.
void warm_up(World& world, ClientProcess& client) {
  append(world, client, "/warm", 35, 2 * kKiB);
}

// Begins that many writes, one in each interval.
Writes begin_spaced_writes(World& world, ClientProcess& client, int count, Duration interval) {
  Writes writes;
  for (; count > 0; --count) {
    writes.push_back(
        client.submit(op::Create{"/warm/", "", protocol::CreateMode::persistent_sequential}));
    world.run_for(interval);
  }
  return writes;
}

std::uint64_t padding_in_log(ServerProcess& server) {
  FakeDisk& disk = server.log_disk();
  storage::SegmentReader reader(disk, {storage::list_segments(disk).back()});
  while (reader.next()) {
  }
  return reader.padding_bytes();
}

TEST(OverlappingSyncs, AWriteWaitsForOneSyncOnASlowDisk) {
  World world({.voters = 1, .disk = {.min_delay = 20ms, .max_delay = 20ms}});
  ClientProcess& client = world.connect();
  warm_up(world, client);
  const Writes writes = begin_spaced_writes(world, client, 4, 2ms);
  world.run_for(22ms);
  EXPECT_TRUE(std::ranges::all_of(writes, &Pending<client::Reply>::ready));
  EXPECT_GT(padding_in_log(world.server(1)), 0U);
}

TEST(OverlappingSyncs, AFastDiskHasNone) {
  World world({.voters = 1, .disk = {.min_delay = Duration{200}, .max_delay = Duration{300}}});
  ClientProcess& client = world.connect();
  warm_up(world, client);
  expect_success(world, begin_spaced_writes(world, client, 50, Duration{50}));
  EXPECT_EQ(padding_in_log(world.server(1)), 0U);
}

TEST(OverlappingSyncs, PaddingCountsTowardsASnapshot) {
  World world({.voters = 1,
               .server = {.snapshot_log_bytes = 200 * kKiB},
               .disk = {.min_delay = 20ms, .max_delay = 20ms}});
  ClientProcess& client = world.connect();
  warm_up(world, client);
  expect_success(world, begin_spaced_writes(world, client, 100, 5ms));
  world.run_for(1s);
  EXPECT_FALSE(storage::list_snapshots(world.server(1).data_disk()).empty());
}

TEST(OverlappingSyncs, APowerCutAmongThemLosesNoAcknowledgedWrite) {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    World world({.seed = seed, .voters = 1, .disk = {.min_delay = 1ms, .max_delay = 20ms}});
    ClientProcess& client = world.connect();
    warm_up(world, client);
    const Writes writes = begin_spaced_writes(world, client, 10 + static_cast<int>(seed), 2ms);
    const auto acknowledged = std::ranges::count_if(writes, &Pending<client::Reply>::ready);
    client.kill();
    power_cycle(world);
    ASSERT_GE(count_children(world, "/warm"), 35 + acknowledged);
  }
}

}  // namespace
}  // namespace covey::sim
