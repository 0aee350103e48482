// A member joins a leader, and something goes wrong on the way.

#include <algorithm>

#include "tests/sim/scenarios/scenario.hpp"

namespace covey::sim {
namespace {

TEST(Synchronisation, HistoryIsOnDiskBeforeTheCurrentEpochIs) {
  bool interrupted = true;
  for (std::uint64_t operations = 0; interrupted; ++operations) {
    SCOPED_TRACE(operations);
    ThreeVoters cluster({.seed = operations});
    auto& [world, a, b, c, client] = cluster;
    c.kill();
    append(world, client, "/kept", 3);
    b.kill();
    world.await("a to resign", [&] { return !cluster.a.serving(); });

    c.start();
    c.data_disk().fail_after(operations, DiskFault::power_cut);
    world.await("c to join or fail", [&] { return cluster.c.serving() || !cluster.c.running(); });
    interrupted = !c.running();
    a.cut_power();
    c.cut_power();
    b.start();
    c.start();
    EXPECT_EQ(count_children(world, "/kept"), 3);
  }
}

TEST(Synchronisation, WhatWasReadAfterADiffSurvivesTheLossOfAllPowerAndTheLeader) {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    ThreeVoters cluster({.seed = seed, .disk = {.max_delay = 30ms}});
    auto& [world, a, b, c, client] = cluster;
    world.await_convergence();
    world.isolate(a);
    const Pending created = client.submit(op::Create{"/late"});
    world.run_for(100ms);
    b.cut_power();
    c.cut_power();
    world.heal();
    b.start();
    ASSERT_TRUE(world.await(created).ok());
    ASSERT_TRUE(world.call(client, op::GetData{"/late"}).ok());

    client.kill();
    a.cut_power();
    b.cut_power();
    b.start();
    c.start();
    EXPECT_EQ(count_children(world, "/late"), 0) << seed;
  }
}

TEST(Synchronisation, NothingIsCommittedBeforeAFollowersDiskHasFinished) {
  bool interrupted = true;
  for (std::uint64_t turns = 1; interrupted; ++turns) {
    SCOPED_TRACE(turns);
    ThreeVoters cluster({.seed = turns});
    auto& [world, a, b, c, client] = cluster;
    leave_uncommitted_write(cluster);
    c.cut_power();
    a.start();
    world.await("b to miss its leader", [&] { return !cluster.b.serving(); });
    interrupted = run_turns_of_joining(world, b, turns);
    b.stall_disks(true);
    world.run_for(1s);
    const bool committed = a.serving();

    a.cut_power();
    b.cut_power();
    b.stall_disks(false);
    b.start();
    c.start();
    EXPECT_GE(count_children(world, "/orphan"), committed ? 0 : -1);
  }
}

TEST(Synchronisation, AnUncommittedProposalIsTruncatedAndLaterWritesStay) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  leave_uncommitted_write(cluster);
  append(world, client, "/kept", 3);
  a.start();
  world.await_convergence();
  EXPECT_EQ(a.syncs().trunc, 1);

  append(world, client, "/kept", 3);
  power_cycle(world);
  EXPECT_EQ(count_children(world, "/kept"), 6);
  EXPECT_EQ(count_children(world, "/orphan"), -1);
}

// Returns false once `turns` is enough for the whole synchronisation.
bool interrupt_synchronisation(const server::Options& options, bool by_power_cut,
                               std::uint64_t turns) {
  ThreeVoters cluster({.seed = turns, .server = options});
  auto& [world, a, b, c, client] = cluster;
  leave_uncommitted_write(cluster);
  append(world, client, "/kept", 25);
  a.start();
  const bool interrupted = run_turns_of_joining(world, a, turns);
  if (by_power_cut) {
    a.cut_power();
    a.start();
  } else {
    std::ranges::for_each(world.network().sockets_of(a), &Socket::reset);
  }
  world.await_convergence();
  if (!interrupted) {
    EXPECT_EQ(options.snapshots_kept == 1 ? a.syncs().snap : a.syncs().trunc, 1);
  }

  append(world, client, "/kept", 1);
  power_cycle(world);
  EXPECT_EQ(count_children(world, "/kept"), 26);
  EXPECT_EQ(count_children(world, "/orphan"), -1);
  return interrupted;
}

TEST(Synchronisation, ASnapshotOrATruncationCanBeInterruptedAnywhere) {
  for (const server::Options& options : {short_retention(), server::Options{}}) {
    for (const bool by_power_cut : {false, true}) {
      for (std::uint64_t turns = 1; interrupt_synchronisation(options, by_power_cut, turns);
           ++turns) {
        ASSERT_FALSE(HasFailure()) << "after " << turns << " turns";
      }
    }
  }
}

TEST(Synchronisation, ALeaderWithAHoleInItsLogSendsASnapshot) {
  ThreeVoters cluster({.server = short_retention()});
  auto& [world, a, b, c, client] = cluster;
  c.kill();
  append(world, client, "/kept", 3);
  b.kill();
  c.start();
  append(world, client, "/kept", 60);
  c.kill();
  b.start();
  append(world, client, "/kept", 120);
  ASSERT_EQ(b.syncs().snap, 1);

  const std::uint64_t snapshots_before = c.syncs().snap;
  a.kill();
  c.start();
  EXPECT_EQ(&world.await_leader(), &b);
  EXPECT_EQ(c.syncs().snap, snapshots_before + 1);
  EXPECT_EQ(count_children(world, "/kept"), 183);
}

TEST(Synchronisation, ASnapshotReplacesEverything) {
  ThreeVoters cluster({.server = short_retention()});
  auto& [world, a, b, c, client] = cluster;
  const std::vector<client::Acl> read_only{{protocol::permission::kRead, "world", "anyone"}};
  ClientProcess& owner = world.connect({&b});
  const SessionId session = owner.session().id;
  ASSERT_TRUE(
      world.call(owner, op::Create{"/ephemeral", "", protocol::CreateMode::ephemeral}).ok());
  ASSERT_TRUE(world.call(owner, op::Create{.path = "/deleted", .acl = read_only}).ok());
  world.await_convergence();

  // Server a keeps its state in memory, with a proposal that is never committed.
  world.isolate(a);
  ClientProcess& doomed = client;
  doomed.submit(op::Create{"/orphan"});
  world.run_for(10ms);
  doomed.kill();
  ASSERT_TRUE(world.call(owner, op::Remove{"/deleted"}).ok());
  owner.close();
  append(world, world.connect({&c}), "/kept", 60);
  world.heal();

  EXPECT_EQ(count_children(world, "/kept"), 60);
  EXPECT_EQ(a.syncs().snap, 1);
  EXPECT_FALSE(a.replica().has_session(session));
  for (const char* path : {"/ephemeral", "/deleted", "/orphan"}) {
    EXPECT_EQ(count_children(world, path), -1) << path;
  }
}

TEST(Synchronisation, TheLeaderCanDieAtAnyPointOfACatchUpUnderLoad) {
  bool interrupted = true;
  for (std::uint64_t turns = 1; interrupted; ++turns) {
    SCOPED_TRACE(turns);
    ThreeVoters cluster({.seed = turns, .server = {.batch_bytes = 1}});
    auto& [world, a, b, c, client] = cluster;
    c.kill();
    append(world, client, "/kept", 5);
    ClientProcess& reader = world.add_client({&c});
    const Pending first_read = reader.submit(op::Exists{"/kept"});

    c.start();
    std::vector<Pending<client::Reply>> writes;
    for (std::uint64_t turn = 0; turn < turns && interrupted; ++turn) {
      writes.push_back(begin_appends(client, "/kept", 1).front());
      interrupted = run_turns_of_joining(world, c, 1);
    }
    a.kill();
    expect_success(world, writes);
    EXPECT_GE(world.await(first_read).stat.num_children, 5);
    EXPECT_EQ(count_children(world, "/kept"), 5 + writes.size());
  }
}

TEST(Synchronisation, AFollowerThatStopsReadingASnapshotHurtsNobodyElse) {
  constexpr std::size_t kNodes = 200;
  constexpr std::size_t kNodeBytes = 4 * kKiB;
  ThreeVoters cluster({.server = short_retention(), .network = {.buffer_bytes = 4 * kKiB}});
  auto& [world, a, b, c, client] = cluster;
  c.kill();
  append(world, client, "/kept", kNodes, kNodeBytes);
  c.start();
  world.await("c to read some of the snapshot", [&] {
    return std::ranges::any_of(cluster.world.network().sockets_of(cluster.c), [](Socket* socket) {
      return socket->bytes_read() > 8 * kNodeBytes;
    });
  });
  c.pause();
  const Epoch epoch = a.report().epoch;
  for (int write = 0; write < 50; ++write) {
    append(world, client, "/kept", 1, kNodeBytes);
    EXPECT_LT(a.unsent_bytes(), kNodes * kNodeBytes / 4);
  }
  c.resume();
  EXPECT_EQ(count_children(world, "/kept"), kNodes + 50);
  EXPECT_EQ(a.report().epoch, epoch);
}

TEST(Synchronisation, ASlowSnapshotTimesOutOnlyIfItStopsMoving) {
  ThreeVoters cluster({.server = short_retention(),
                       .network = {.min_delay = 20ms, .max_delay = 20ms, .buffer_bytes = kKiB}});
  auto& [world, a, b, c, client] = cluster;
  c.kill();
  append(world, client, "/kept", 200, kKiB);
  c.start();
  const Duration started = world.now();
  world.await_convergence();
  EXPECT_GT(world.now() - started, 5 * a.options().election_timeout);
  EXPECT_EQ(c.syncs().snap, 1);
}

}  // namespace
}  // namespace covey::sim
