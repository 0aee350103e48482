// Disks that lose power, fail, fill up and rot.

#include <algorithm>

#include "tests/sim/scenarios/scenario.hpp"

namespace covey::sim {
namespace {

// Enough for the writes below to roll the log, publish a snapshot and purge, several times each.
constexpr std::uint64_t kOperations = 80;

TEST(Disks, AStandaloneServerKeepsWhatItHasJustAcknowledged) {
  World world({.voters = 1, .disk = {.max_delay = 20ms}});
  ClientProcess& client = world.connect();
  for (int count = 1; count <= 20; ++count) {
    append(world, client, "/kept", 1);
    power_cycle(world);
    ASSERT_EQ(count_children(world, "/kept"), count);
  }
}

TEST(Disks, AStandaloneServerSurvivesAnyFaultAtAnyOperation) {
  for (const DiskFault fault : {DiskFault::power_cut, DiskFault::io_error, DiskFault::full}) {
    for (std::uint64_t operations = 0; operations < kOperations; ++operations) {
      SCOPED_TRACE(testing::Message() << "fault " << int{raw(fault)} << " at " << operations);
      World world({.seed = operations, .voters = 1, .server = short_memory()});
      ServerProcess& server = world.server(1);
      server.on_disk_failure([&] {
        world.timeline().after(1ms, [&] {
          server.repair_disks();
          server.start();
        });
      });
      server.kill();
      server.data_disk().fail_after(operations, fault);
      server.start();
      append(world, world.connect(), "/kept", 40);
      ASSERT_GT(server.data_disk().failures(), 0);
      power_cycle(world);
      ASSERT_EQ(count_children(world, "/kept"), 40);
    }
  }
}

TEST(Disks, AMemberWhoseDiskFailsStopsAndLaterFetchesTheRest) {
  for (const DiskFault fault : {DiskFault::io_error, DiskFault::full}) {
    for (std::uint64_t operations = 0; operations < kOperations; operations += 3) {
      SCOPED_TRACE(testing::Message() << "fault " << int{raw(fault)} << " at " << operations);
      Trio trio({.seed = operations, .server = short_memory()});
      auto& [world, a, b, c, client] = trio;
      ServerProcess& victim = operations % 2 == 0 ? a : b;
      victim.data_disk().fail_after(operations, fault);
      append(world, client, "/kept", 40);
      ASSERT_FALSE(victim.running());
      EXPECT_TRUE(victim.has_logged(victim.data_disk().location()));

      victim.start();  // With the disk still full.
      world.run_for(100ms);
      victim.repair_disks();
      victim.start();
      append(world, client, "/kept", 1);
      world.await_agreement();
      power_cycle(world);
      ASSERT_EQ(count_children(world, "/kept"), 41);
    }
  }
}

TEST(Disks, AMemberWithARottenLogDoesNotVoteUntilItIsRebuilt) {
  Trio trio;
  auto& [world, a, b, c, client] = trio;
  c.kill();
  append(world, client, "/kept", 20);
  a.kill();
  b.kill();
  FakeDisk& disk = b.log_disk();
  const std::string log = std::ranges::max(
      disk.list(), {}, [&](const std::string& name) { return disk.written_bytes(name); });
  b.flip_bit(disk, log, disk.written_bytes(log) * 8 / 2);
  b.start();
  c.start();
  world.run_for(10s);
  EXPECT_TRUE(b.has_logged(log));
  EXPECT_FALSE(b.serving() || c.serving());

  a.start();
  EXPECT_EQ(count_children(world, "/kept"), 20);
  EXPECT_FALSE(b.injured());
}

TEST(Disks, ASnapshotTakenDuringWritesIsTheStateAtOneZxid) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    server::Options options = short_memory();
    options.snapshot_slice_bytes = 1;
    Trio trio({.seed = seed, .server = options});
    auto& [world, a, b, c, client] = trio;
    expect_success(world, begin_appends(client, "/ballast", 30));
    for (int round = 0; round < 20; ++round) {
      ClientProcess& owner = world.connect();
      const std::string path = text("/ballast/{:010}", world.random().below(30));
      const std::vector<op::Write> recreate{op::Remove{path}, op::Create{path, "again"},
                                            op::SetData{"/ballast", path}};
      owner.submit(op::Create{"/e", "", wire::CreateMode::ephemeral_sequential});
      ASSERT_TRUE(world.call(owner, op::Multi{recreate}).ok());
      owner.close();
      if (round % 4 == 3) {
        c.cut_power();
        c.start();
        world.await_agreement();  // Compares c with two servers that never restarted.
      }
    }
    EXPECT_TRUE(std::ranges::any_of(c.data_disk().list(), [](const std::string& name) {
      return name.starts_with("snapshot");
    }));
  }
}

}  // namespace
}  // namespace covey::sim
