// Disks that lose power, fail, fill up and rot.

#include <algorithm>

#include "core/storage/segment.hpp"
#include "core/storage/snapshot.hpp"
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
      World world({.seed = operations, .voters = 1, .server = short_retention()});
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
      ThreeVoters cluster({.seed = operations, .server = short_retention()});
      auto& [world, a, b, c, client] = cluster;
      ServerProcess& victim = operations % 2 == 0 ? a : b;
      victim.data_disk().fail_after(operations, fault);
      append(world, client, "/kept", 40);
      ASSERT_FALSE(victim.running());
      EXPECT_TRUE(victim.has_logged(victim.data_disk().location()));

      victim.start();  // The disk is still full.
      world.run_for(100ms);
      victim.repair_disks();
      victim.start();
      append(world, client, "/kept", 1);
      world.await_convergence();
      power_cycle(world);
      ASSERT_EQ(count_children(world, "/kept"), 41);
    }
  }
}

TEST(Disks, AMemberWithACorruptLogDoesNotVoteUntilItIsRebuilt) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  c.kill();
  append(world, client, "/kept", 20);
  a.kill();
  b.kill();
  FakeDisk& disk = b.log_disk();
  const std::string log = std::ranges::max(
      disk.list(), {}, [&](const std::string& name) { return disk.written_bytes(name); });
  b.flip_bit(disk, log, disk.written_bytes(log) * 8 / 2);
  const ServerProcess::Image damaged = b.image();
  b.start();
  c.start();
  world.run_for(10s);
  EXPECT_TRUE(b.has_logged(log + " is damaged at byte"));
  EXPECT_EQ(b.image(), damaged);
  EXPECT_FALSE(b.serving() || c.serving());

  a.start();
  EXPECT_EQ(count_children(world, "/kept"), 20);
  EXPECT_EQ(disk.image().at(log + ".damaged"), damaged.back().at(log));
  EXPECT_FALSE(b.needs_repair());
}

TEST(Disks, ASnapshotTakenDuringWritesIsTheStateAtOneZxid) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    server::Options options = short_retention();
    options.snapshot_slice_bytes = 1;
    ThreeVoters cluster({.seed = seed, .server = options, .disk = {.min_delay = 1ms}});
    auto& [world, a, b, c, client] = cluster;
    expect_success(world, begin_appends(client, "/ballast", 30));
    for (int round = 0; round < 20; ++round) {
      if (round % 4 == 0) {
        c.take_snapshot();
      }
      ClientProcess& owner = world.connect();
      const std::string path = text("/ballast/{:010}", world.random().below(30));
      const std::vector<op::Write> recreate{op::Remove{path}, op::Create{path, "again"},
                                            op::SetData{"/ballast", path}};
      owner.submit(op::Create{"/e", "", protocol::CreateMode::ephemeral_sequential});
      ASSERT_TRUE(world.call(owner, op::Multi{recreate}).ok());
      owner.close();
      ASSERT_TRUE(round % 4 > 0 || c.has_pending_snapshot()) << "the writes come during the walk";
      if (round % 4 == 3) {
        world.await("the snapshot", [&] { return !cluster.c.has_pending_snapshot(); });
        c.cut_power();
        c.start();
        world.await_convergence();  // This compares c with two servers that never restarted.
      }
    }
  }
}

TEST(Disks, AMemberWhoseDiskFailsWhileItTruncatesOrInstallsNeedsNoRepair) {
  for (const server::Options& options : {server::Options{}, short_retention()}) {
    for (const DiskFault fault : {DiskFault::io_error, DiskFault::full}) {
      bool interrupted = true;
      for (std::uint64_t operations = 0; interrupted; ++operations) {
        SCOPED_TRACE(testing::Message() << "fault " << int{raw(fault)} << " at " << operations);
        ThreeVoters cluster({.seed = operations, .server = options});
        auto& [world, a, b, c, client] = cluster;
        leave_uncommitted_write(cluster);
        append(world, client, "/kept", 25);
        a.data_disk().fail_after(operations, fault);
        a.start();
        world.await("a to join or fail",
                    [&] { return cluster.a.serving() || !cluster.a.running(); });
        interrupted = !a.running();
        EXPECT_EQ(a.has_logged("stops: " + a.data_disk().location()), interrupted);

        a.repair_disks();
        a.start();
        world.await_convergence();
        power_cycle(world);
        ASSERT_EQ(count_children(world, "/kept"), 25);
        ASSERT_EQ(count_children(world, "/orphan"), -1);
      }
    }
  }
}

TEST(Disks, ALeaderThatFindsCorruptionInWhatAFollowerNeedsStillSyncsIt) {
  for (const bool in_snapshot : {false, true}) {
    SCOPED_TRACE(in_snapshot);
    ThreeVoters cluster({.server = {.history_bytes = 1, .snapshots_kept = 1}});
    auto& [world, a, b, c, client] = cluster;
    c.kill();
    append(world, client, "/kept", 40);
    std::string file = storage::list_segments(a.log_disk()).back().name();
    if (in_snapshot) {
      take_snapshot(world, a);
      file = storage::snapshot_name(a.last_snapshot_taken());
    }
    a.flip_bit(a.data_disk(), file, a.data_disk().written_bytes(file) * 8 / 2);
    c.start();
    EXPECT_EQ(count_children(world, "/kept"), 40);
    EXPECT_TRUE(a.has_logged(file + " is damaged at byte"));
    EXPECT_EQ(world.checker().leader_changes(), 0);
    power_cycle(world);
    EXPECT_EQ(count_children(world, "/kept"), 40);
  }
}

TEST(Disks, ALeaderThatCannotReadItsLogSyncsTheFollowerFromMemory) {
  ThreeVoters cluster({.server = {.history_bytes = 1}});
  auto& [world, a, b, c, client] = cluster;
  c.kill();
  append(world, client, "/kept", 10);
  a.log_disk().make_unreadable(storage::list_segments(a.log_disk()).back().name(), 1000);
  c.start();
  EXPECT_EQ(count_children(world, "/kept"), 10);
  EXPECT_TRUE(a.has_logged("Input/output error"));
  EXPECT_EQ(world.checker().leader_changes(), 0);
}

TEST(Disks, AFullOneIsPurgedAtTheNextStartWithTheHelpOfTheReserve) {
  for (const std::uint32_t voters : {1U, 3U}) {
    World world({.voters = voters, .start = false, .server = {.reserve_bytes = 32 * kKiB}});
    for (ServerProcess& server : world.servers()) {
      server.data_disk().set_capacity(256 * kKiB);
      server.on_disk_failure([&] { world.timeline().after(1ms, [&] { server.start(); }); });
    }
    world.start_all();
    ClientProcess& client = world.connect();
    for (int version = 1; version <= 500; ++version) {
      ASSERT_EQ(world.call(client, op::SetData{"/", Bytes(4 * kKiB, 'x')}).stat.version, version);
    }
    EXPECT_GT(world.server(1).times_logged("using the reserve"), 5);
    power_cycle(world);
    EXPECT_EQ(world.call(client, op::Exists{"/"}).stat.version, 500);
  }
}

TEST(Disks, RetentionCountsOnlySnapshotsThatAreWhole) {
  World world({.voters = 1, .server = {.segment_bytes = kKiB, .snapshots_kept = 3}});
  ServerProcess& server = world.server(1);
  ClientProcess& client = world.connect();
  const auto write_and_snapshot = [&] {
    append(world, client, "/kept", 10);
    take_snapshot(world, server);
    return server.last_snapshot_taken();
  };
  const auto corrupt = [&](Zxid zxid) {
    server.data_disk().flip_bit(storage::snapshot_name(zxid), 8 * 100UL);
  };
  const Zxid sound = write_and_snapshot();
  for (int left = 3; left > 0; --left) {
    corrupt(write_and_snapshot());
  }
  EXPECT_EQ(storage::list_snapshots(server.data_disk()).front(), sound);
  power_cycle(world);
  EXPECT_EQ(count_children(world, "/kept"), 40);
}

}  // namespace
}  // namespace covey::sim
