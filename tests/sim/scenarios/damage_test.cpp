// Damaged files, old copies and wrong snapshots, and how each is repaired.

#include "tests/sim/world/damage.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "core/storage/segment.hpp"
#include "core/storage/snapshot.hpp"
#include "tests/sim/scenarios/scenario.hpp"
#include "tests/sim/world/offline.hpp"

namespace covey::sim {
namespace {

// Leaves the snapshot wrong under right checksums, as a bug or bad memory would.
void rewrite_newest_snapshot(FakeDisk& disk, std::string_view from, std::string_view to) {
  const Zxid zxid = storage::list_snapshots(disk).back();
  storage::SnapshotWriter writer(disk, zxid, "test");
  for (auto part = storage::read_snapshot(disk, {zxid}); !part->bytes.empty();
       part = storage::read_snapshot(disk, part->next)) {
    boost::algorithm::replace_all(part->bytes, from, to);
    writer.add(part->bytes);
  }
  writer.finish();
}

TEST(Damage, ToAnyFileOfAStandaloneServerIsRefusedOrLosesNothing) {
  World world({.voters = 1, .server = {.segment_bytes = 2 * kKiB}});
  ServerProcess& server = world.server(1);
  ClientProcess& client = world.connect();
  append(world, client, "/kept", 10);
  take_snapshot(world, server);
  const FakeDisk::Image older = server.image().front();
  power_cycle(world);
  append(world, client, "/kept", 15);
  client.kill();
  server.shut_down();

  world.checker().ignore(server);  // Each start uses the same epoch again.
  const FakeDisk::Image whole = server.image().front();
  int refusals = 0;
  for (const auto& [name, contents] : whole) {
    for (std::size_t offset = 0; offset < used_bytes(contents); offset += 29) {
      for (const FileDamage damage : kFileDamages) {
        SCOPED_TRACE(text("{} at {} of {}", name_of(damage), offset, name));
        ServerProcess::Image image{whole};
        apply_damage(damage, image.front(), name, offset, older);
        server.replace_files(image);
        if (server.try_to_start().empty()) {
          ASSERT_EQ(world.await_leader().replica().state().tree().find("/kept")->child_count(), 25);
          server.kill();
        } else {
          ASSERT_EQ(server.image(), image);
          ++refusals;
        }
      }
    }
  }
  EXPECT_GT(refusals, 100);
}

TEST(Damage, ToAWriteIsNoticed100MillisecondsAfterItsAcknowledgement) {
  World world({.voters = 1});
  ServerProcess& server = world.server(1);
  ClientProcess& client = world.connect();
  append(world, client, "/kept", 1);
  world.run_for(100ms);
  server.cut_power();
  const std::string log = storage::list_segments(server.log_disk()).back().name();
  server.flip_bit(server.log_disk(), log, (8 * server.log_disk().written_bytes(log)) - 20);
  EXPECT_NE(server.startup_error().find("but had been synced up to"), std::string::npos);
}

TEST(Damage, ThatIsUndoneBeforeALeaderComesLeavesTheMembersAsTheyWere) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  append(world, client, "/kept", 5);
  std::ranges::for_each(world.servers(), &ServerProcess::shut_down);
  for (ServerProcess& server : world.servers()) {
    const ServerProcess::Image whole = server.image();
    ServerProcess::Image damaged = whole;
    damaged.back().erase(storage::list_segments(server.log_disk()).back().name());
    server.replace_files(damaged);
    server.start();
    world.run_for(1s);
    server.kill();
    EXPECT_EQ(server.image(), damaged);
    server.replace_files(whole);
  }
  world.start_all();
  EXPECT_EQ(count_children(world, "/kept"), 5);
}

TEST(Damage, CanBeSalvagedUpToTheFirstBadRecord) {
  World world({.voters = 1});
  ServerProcess& server = world.server(1);
  append(world, world.connect(), "/kept", 20);
  server.shut_down();
  const std::string log = storage::list_segments(server.log_disk()).back().name();
  server.flip_bit(server.log_disk(), log, (8 * server.log_disk().written_bytes(log)) - 20);
  recover_from(world, server, {.salvage = true});
  server.start();
  EXPECT_EQ(count_children(world, "/kept"), 19);
  EXPECT_NE(server.log_disk().open(log + ".damaged"), nullptr);
}

TEST(Scrubbing, ReplacesCorruptFilesOfAnIdleServer) {
  for (const std::string_view kind : {"epochs", "log.", "snapshot."}) {
    SCOPED_TRACE(kind);
    World world({.voters = 1, .server = short_retention()});
    ServerProcess& server = world.server(1);
    append(world, world.connect(), "/kept", 20);
    world.run_for(1s);
    for (const auto& [name, contents] : server.data_disk().image()) {
      if (name.starts_with(kind)) {
        server.flip_bit(server.data_disk(), name, 8 * 30UL);
      }
    }
    world.run_for(server.options().scrub_interval);
    const std::uint64_t found = server.replica().metrics().damaged_files;
    EXPECT_GT(found, 0);
    world.run_for(2 * server.options().scrub_interval);
    EXPECT_EQ(server.replica().metrics().damaged_files, found);
    power_cycle(world);
    EXPECT_EQ(count_children(world, "/kept"), 20);
  }
}

TEST(WrongSnapshots, OnALeaderAreReplacedAndStopNoFollower) {
  for (const auto& [from, to] : {std::pair("/dir/kid", "/dix/kid"), std::pair("right", "wrong")}) {
    SCOPED_TRACE(to);
    ThreeVoters cluster({.server = {.history_bytes = 1, .snapshots_kept = 1}});
    auto& [world, a, b, c, client] = cluster;
    c.kill();
    c.wipe();
    world.call(client, op::Create{"/dir"});
    world.call(client, op::Create{"/dir/kid", "right"});
    take_snapshot(world, a);
    rewrite_newest_snapshot(a.data_disk(), from, to);
    std::ranges::for_each(world.servers(), [&](auto& one) { cluster.world.checker().ignore(one); });
    c.start();
    world.run_for(2s);
    world.await_convergence();
    EXPECT_TRUE(a.has_logged("a follower found the snapshot"));
    EXPECT_EQ(c.replica().state().tree().find("/dir/kid")->data(), "right");
  }
}

TEST(WrongSnapshots, ThatAMajorityHasOutvotedAreNotUsedAfterAPowerCut) {
  bool interrupted = true;
  for (std::uint64_t operations = 0; interrupted; ++operations) {
    SCOPED_TRACE(operations);
    ThreeVoters cluster({.seed = operations});
    auto& [world, a, b, c, client] = cluster;
    world.await_convergence();
    b.corrupt_tree();
    take_snapshot(world, b);
    world.await("the rebuild to begin", [&] { return cluster.b.report().rebuilding; });
    b.data_disk().fail_after(operations, DiskFault::power_cut);
    world.await("b to be rebuilt or fail",
                [&] { return !cluster.b.needs_repair() || !cluster.b.running(); });
    interrupted = !b.running();
    b.cut_power();
    b.start();
    EXPECT_FALSE(b.report().rebuilding && b.has_corrupt_tree());
    world.await("b to be rebuilt", [&] { return !cluster.b.needs_repair(); });
  }
}

TEST(OldCopies, AreNoticedByAPeerThatHasSeenMoreEvenAfterItsOwnRestart) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  const ServerProcess::Image copy = b.image();
  append(world, client, "/kept", 3);
  world.run_for(300ms);
  c.cut_power();
  append(world, client, "/kept", 3);
  a.kill();
  b.kill();
  b.replace_files(copy);
  b.start();
  c.start();
  EXPECT_TRUE(nobody_serves_for(world, 5s));
  EXPECT_TRUE(b.has_logged("started from an old copy of its disk"));
  a.start();
  EXPECT_EQ(count_children(world, "/kept"), 6);
}

TEST(SnapshotTransfers, ThatAreCutShortLeaveNoUncommittedWriteMarkedAsCommitted) {
  ThreeVoters cluster({.server = {.history_bytes = 1, .snapshots_kept = 1}});
  auto& [world, a, b, c, client] = cluster;
  leave_uncommitted_write(cluster);
  append(world, client, "/kept", 3);
  take_snapshot(world, b);
  take_snapshot(world, c);
  a.start();
  world.await("the snapshot to arrive", [&] { return cluster.a.syncs().snap > 0; });
  a.stall_log();
  world.run_for(200ms);
  a.cut_power();
  a.start();
  EXPECT_EQ(count_children(world, "/orphan"), -1);
}

TEST(SnapshotTransfers, OutlastShortEpochsAndPurges) {
  server::Options options = short_retention();
  options.snapshot_slice_bytes = 100;
  options.last_counter_of_epoch = 10;
  ThreeVoters cluster({.server = options, .disk = {.min_delay = 1ms}});
  auto& [world, a, b, c, client] = cluster;
  expect_success(world, begin_appends(client, "/ballast", 300));
  for (ServerProcess& server : world.servers()) {
    take_snapshot(world, server);
  }
  c.kill();
  c.wipe();
  c.start();
  for (int writes = 0; c.needs_repair(); ++writes) {
    ASSERT_LT(writes, 2000);
    ASSERT_TRUE(world.call(client, op::SetData{"/", Bytes(kKiB, 'x')}).ok());
  }
  EXPECT_GT(a.times_logged("resuming the snapshot") + b.times_logged("resuming the snapshot"), 1);
  EXPECT_EQ(c.syncs().snap, 1);
}

}  // namespace
}  // namespace covey::sim
