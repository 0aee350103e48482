// An operator moves the leadership, takes snapshots, restores backups and forces recovery.

#include <algorithm>

#include "core/archive/offline.hpp"
#include "core/storage/snapshot.hpp"
#include "core/tree/snapshot.hpp"
#include "tests/sim/scenarios/scenario.hpp"
#include "tests/sim/world/offline.hpp"

namespace covey::sim {
namespace {

TEST(LeadershipTransfer, MovesTheLeadershipUnderLoadWithoutAnErrorOrAReconnection) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    World world({.seed = seed, .voters = seed % 2 == 0 ? 3U : 5U, .server = {.batch_bytes = 1}});
    ServerProcess& transferee = *world.servers_except(world.await_leader()).at(seed % 4 / 2);
    ClientProcess& stock = world.connect({}, {.extensions = false});
    const Socket* connection = stock.socket();
    const auto writes = begin_appends(stock, "/kept", 30);
    world.run_for(world.random().between(0ms, 2ms));
    world.random().pick(world.servers()).transfer_leadership(transferee);
    world.await("the transferee to lead", [&] { return transferee.leading(); }, 50ms);
    expect_success(world, writes);
    EXPECT_EQ(stock.socket(), connection);
    EXPECT_EQ(count_children(world, "/kept"), 30);
    EXPECT_EQ(world.checker().leader_changes(), 1);
  }
}

TEST(LeadershipTransfer, ToAServerThatCannotLeadChangesNothing) {
  World world({.voters = 3, .observers = 1});
  ServerProcess& leader = world.await_leader();
  ServerProcess& stopped = world.await_follower();
  stopped.kill();
  world.run_for(10ms);
  for (const ServerProcess* transferee : {&stopped, &world.server(4), &leader}) {
    leader.transfer_leadership(*transferee);
    world.run_for(2s);
  }
  stopped.start();
  EXPECT_EQ(&world.await_leader(), &leader);
  EXPECT_EQ(world.checker().leader_changes(), 0);
}

TEST(LeadershipTransfer, WhoseTransfereeLosesPowerStillEndsWithALeader) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    ThreeVoters cluster({.seed = seed});
    auto& [world, a, b, c, client] = cluster;
    a.transfer_leadership(b);
    world.run_for(world.random().between(0ms, 3ms));
    b.cut_power();
    const Duration cut = world.now();
    append(world, client, "/kept", 1);
    EXPECT_LT(world.now() - cut, 2 * a.options().election_timeout) << seed;
  }
}

TEST(SnapshotOnRequest, IsDurableAndHoldsAllThatWasAppliedWhenItWasAskedFor) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    server::Options options = short_retention();  // A snapshot is then often under way already.
    options.snapshot_slice_bytes = 100;
    ThreeVoters cluster({.seed = seed, .server = options});
    auto& [world, a, b, c, client] = cluster;
    ServerProcess& server = seed % 2 == 0 ? a : b;
    append(world, client, "/kept", 1 + seed);
    world.await_convergence();
    begin_appends(client, "/later", 20);
    take_snapshot(world, server);
    server.data_disk().lose_unsynced();

    tree::SnapshotDecoder loader(server.last_snapshot_taken());
    storage::SnapshotReadResult part{.next = {server.last_snapshot_taken()}};
    do {
      part = storage::read_snapshot(server.data_disk(), part.next).value();
      loader.add(part.bytes);
    } while (!part.bytes.empty());
    EXPECT_EQ(std::move(loader).finish()->tree().find("/kept")->child_count(), 1 + seed);
  }
}

void restore_all(World& world, std::string_view path) {
  for (ServerProcess& server : world.servers()) {
    restore(server, backup_with(path));
  }
}

TEST(Restore, MembersWithTheSameBackupBootstrapAClusterInALaterEpoch) {
  for (const std::uint32_t voters : {1U, 3U, 5U}) {
    World world({.voters = voters, .start = false});
    restore_all(world, "/restored");
    world.start_all();
    EXPECT_GT(world.await_leader().report().epoch, kBackupEpoch);
    append(world, world.connect(), "/restored", 3);
    power_cycle(world);
    EXPECT_EQ(count_children(world, "/restored"), 3);
  }
}

TEST(Restore, MembersWithDifferentBackupsOrNoneDoNotBootstrapAndSayWhy) {
  for (const bool has_another : {false, true}) {
    World world({.start = false});
    ServerProcess& odd = world.server(3);
    restore(world.server(1), backup_with("/restored"));
    restore(world.server(2), backup_with("/restored"));
    if (has_another) {
      restore(odd, backup_with("/other"));
    }
    world.checker().ignore(odd);
    world.start_all();
    EXPECT_TRUE(nobody_serves_for(world, 5s));
    EXPECT_TRUE(world.server(1).has_logged("the backup or import"));

    odd.kill();
    odd.wipe();
    restore(odd, backup_with("/restored"));
    odd.start();
    EXPECT_EQ(count_children(world, "/restored"), 0);
  }
}

TEST(Restore, AMemberThatIsGivenTheOldBackupAgainDoesNotVoteUntilItHasCaughtUp) {
  World world({.start = false});
  restore_all(world, "/restored");
  world.start_all();
  ServerProcess& a = world.await_leader();
  ServerProcess& stale = *world.servers_except(a).at(0);
  ServerProcess& lagging = *world.servers_except(a).at(1);
  lagging.kill();
  append(world, world.connect({&a}), "/restored", 3);
  a.kill();
  stale.kill();
  stale.wipe();
  restore(stale, backup_with("/restored"));
  stale.start();
  lagging.start();
  EXPECT_TRUE(nobody_serves_for(world, 5s));
  a.start();
  EXPECT_EQ(count_children(world, "/restored"), 3);
}

// A and B commit writes that C misses, and then lose their disks.
void lose_majority(ThreeVoters& cluster) {
  auto& [world, a, b, c, client] = cluster;
  append(world, client, "/kept", 3);
  ASSERT_TRUE(world.call(client, op::Create{"/lock", "", protocol::CreateMode::ephemeral}).ok());
  world.await_convergence();
  world.run_for(10ms);
  c.kill();
  append(world, client, "/missed", 3);
  client.kill();
  for (ServerProcess* lost : {&a, &b}) {
    lost->cut_power();
    lost->wipe();
  }
}

TEST(ForcedRecovery, BringsBackWhatTheSurvivorHadAndNeverRepeatsAZxid) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  const Epoch old_epoch = a.report().epoch;
  lose_majority(cluster);
  world.start_all();
  EXPECT_TRUE(nobody_serves_for(world, 5s));

  c.kill();
  recover_from(world, c);
  c.start();
  EXPECT_GT(raw(world.await_leader().report().epoch), raw(old_epoch) + 1000);
  EXPECT_EQ(count_children(world, "/kept"), 3);
  EXPECT_EQ(count_children(world, "/missed"), -1);
  EXPECT_EQ(count_children(world, "/lock"), -1);
  c.kill();
  append(world, world.connect(), "/kept", 1);
}

TEST(ForcedRecovery, LeavesTheLongerHistoryOfAMemberThatTurnsUpLaterAlone) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  append(world, client, "/kept", 3);
  world.await_convergence();
  world.run_for(10ms);
  c.kill();
  append(world, client, "/missed", 3);
  client.kill();
  a.kill();
  b.kill();
  b.wipe();
  recover_from(world, c);
  b.start();
  c.start();
  append(world, world.connect({&c}), "/kept", 1);
  world.checker().ignore(a);
  a.start();
  EXPECT_FALSE(world.run_until([&] { return cluster.a.serving(); }, 5s));
  EXPECT_TRUE(a.has_logged("keeps writes up to zxid"));
  EXPECT_TRUE(c.has_logged("refuses the history that `covey recover` cut after zxid"));
  a.kill();
  EXPECT_EQ(archive::read_stored(a.data_disk(), a.log_disk(), {})
                .state->tree()
                .find("/missed")
                ->child_count(),
            3);

  a.wipe();
  a.start();
  EXPECT_EQ(count_children(world, "/kept"), 4);
  EXPECT_EQ(count_children(world, "/missed"), -1);
}

TEST(ForcedRecovery, IsRefusedByAMajorityThatHasGoneOnBeyondItsEpoch) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  append(world, client, "/kept", 3);
  world.await_convergence();
  client.kill();
  a.kill();
  b.kill();
  c.kill();
  world.checker().ignore(c);
  archive::force_recovery({c.data_disk(), c.log_disk()},
                          archive::read_stored(c.data_disk(), c.log_disk(), {}),
                          {{c.id(), false}, WallTime{}, [] { return 1; }});
  for (int election = 0; election < 2; ++election) {  // These reach an epoch beyond the recovery's.
    a.kill();
    a.start();
    b.start();
    world.await("a leader", [&] { return cluster.world.leader() != nullptr; });
  }
  append(world, world.connect({&a, &b}), "/kept", 1);
  c.start();
  world.await("c to be refused", [&] { return cluster.c.has_logged("refuses the history"); });
  append(world, world.connect({&a, &b}), "/later", 1);
  EXPECT_FALSE(c.serving());
  c.kill();
  c.wipe();
  c.start();
  EXPECT_EQ(count_children(world, "/kept"), 4);
}

TEST(ForcedRecovery, HoldsBackEphemeralNodesAloneUntilEveryOldSessionHasExpired) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  lose_majority(cluster);
  recover_from(world, c, {.clients_gone = false});
  const Duration recovered = world.now();
  world.start_all();
  append(world, world.connect(), "/kept", 1);

  const op::Create lock{"/lock", "", protocol::CreateMode::ephemeral};
  ClientProcess& impatient = world.connect();
  const Pending abandoned = impatient.submit(lock);
  impatient.close();
  EXPECT_EQ(world.await(abandoned).status, Status::session_expired);
  EXPECT_LT(world.now() - recovered, 5s);

  ClientProcess& patient = world.connect({}, {.call_timeout = 120s});
  const std::vector<op::Write> writes{lock};
  const Pending granted = patient.submit(op::Multi{writes});
  const Pending behind = patient.submit(op::SetData{"/lock", "mine"});
  EXPECT_TRUE(world.await(granted).ok());
  EXPECT_GE(world.now() - recovered, c.options().max_session_timeout);
  EXPECT_TRUE(world.await(behind).ok());
}

TEST(ForcedRecovery, CanBeRunAgainWhereverThePowerFails) {
  bool interrupted = true;
  for (std::uint64_t operations = 0; interrupted; ++operations) {
    SCOPED_TRACE(operations);
    ThreeVoters cluster({.seed = operations});
    auto& [world, a, b, c, client] = cluster;
    lose_majority(cluster);
    c.data_disk().fail_after(operations, DiskFault::power_cut);
    try {
      recover_from(world, c);
      interrupted = false;
    } catch (const PowerCut&) {
      c.cut_power();
      recover_from(world, c);
    }
    c.cut_power();
    world.start_all();
    EXPECT_EQ(count_children(world, "/kept"), 3);
  }
}

TEST(ForcedRecovery, LetsEmptyMembersVoteOnlyOnce) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  lose_majority(cluster);
  recover_from(world, c);
  world.start_all();
  world.await_convergence();
  c.kill();
  append(world, world.connect(), "/kept", 1);
  a.kill();
  b.kill();
  b.wipe();
  b.start();
  c.start();
  EXPECT_TRUE(nobody_serves_for(world, 5s));
  a.start();
  EXPECT_EQ(count_children(world, "/kept"), 4);
}

}  // namespace
}  // namespace covey::sim
