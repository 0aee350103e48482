// Which server may lead, and how soon a leader is elected.

#include <algorithm>

#include "tests/sim/scenarios/scenario.hpp"

namespace covey::sim {
namespace {

TEST(Leader, AnEpochIsNeverUsedTwiceHoweverACampaignEnds) {
  bool interrupted = true;
  for (std::uint64_t turns = 1; interrupted; ++turns) {
    SCOPED_TRACE(turns);
    ThreeVoters cluster({.seed = turns});
    auto& [world, a, b, c, client] = cluster;
    world.await_convergence();
    a.kill();
    world.await("c to notice", [&] { return !cluster.c.serving(); });
    interrupted = run_turns_of_joining(world, c, turns);
    const Epoch highest = std::max(b.report().epoch, c.report().epoch);
    c.cut_power();
    a.start();
    world.await("a to serve", [&] { return cluster.a.serving(); });
    EXPECT_GT(a.report().epoch, highest);
    c.start();
    world.await_convergence();
  }
}

TEST(Leader, AnObserverIsNotStrandedByABootstrapThatTheVotersLose) {
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    World world({.seed = seed, .voters = 1, .observers = 1, .start = false});
    ServerProcess& voter = world.servers().front();
    world.start_all();
    world.run_until([&] { return voter.turns() >= seed % 20; }, 1s);
    voter.stall_disks(true);
    world.run_for(100ms);
    voter.cut_power();
    voter.stall_disks(false);
    voter.start();
    EXPECT_NO_THROW(world.await_convergence()) << "seed " << seed;
  }
}

TEST(Leader, ObserversCountForNoQuorum) {
  World world({.voters = 3, .observers = 2});
  ServerProcess& leader = world.await_leader();
  ClientProcess& client = world.connect({&world.server(4)});
  for (ServerProcess* other : world.servers_except(leader)) {
    if (raw(other->id()) <= 3) {
      other->cut_power();
    }
  }
  const Pending write = client.submit(op::Create{"/a"});
  world.run_for(2s);
  EXPECT_TRUE(nobody_serves_for(world, 5s));
  EXPECT_FALSE(write.ready() && write->ok());
}

TEST(Leader, MovesToANewEpochBeforeTheCounterRunsOut) {
  for (const std::uint32_t voters : {1U, 3U}) {
    World world({.voters = voters, .server = {.last_counter_of_epoch = 20}});
    ClientProcess& client = world.connect();
    const SessionId session = client.session().id;
    world.await_convergence();
    if (voters > 1) {
      world.await_follower().kill();
    }
    append(world, client, "/kept", 50);
    EXPECT_GE(world.checker().leader_changes(), 4);
    EXPECT_EQ(client.session().id, session);
    world.start_all();
    EXPECT_EQ(count_children(world, "/kept"), 50);
  }
}

TEST(Leader, ADeposedLeaderCompletesNoSync) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  ClientProcess& reader = world.connect({&a});
  ClientProcess& writer = world.connect({&b});
  world.isolate_unnoticed(a);
  ASSERT_TRUE(world.call(writer, op::Create{"/new"}).ok());
  ASSERT_TRUE(a.leading());

  const Pending synced = reader.submit(op::Sync{});
  const Pending read = reader.submit(op::Exists{"/new"});
  world.run_for(1s);
  EXPECT_FALSE(synced.ready());
  world.heal();
  EXPECT_TRUE(world.await(synced).ok());
  EXPECT_TRUE(world.await(read).ok());
}

TEST(Leader, AWipedMemberDoesNotVote) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  c.kill();
  append(world, client, "/kept", 3);
  a.kill();
  b.kill();
  b.wipe();
  b.start();
  c.start();
  EXPECT_TRUE(nobody_serves_for(world, 10s));
  a.start();
  EXPECT_EQ(count_children(world, "/kept"), 3);
}

TEST(Leader, AWipedMemberDoesNotHelpAFormerLeaderThatMissedWrites) {
  ThreeVoters cluster({.server = {.election_timeout = 5s}});
  auto& [world, a, b, c, client] = cluster;
  world.await_convergence();
  world.isolate_unnoticed(a);
  append(world, world.connect({&b}), "/kept", 3);
  c.kill();
  b.kill();
  b.wipe();
  b.start();
  ASSERT_TRUE(a.leading());
  world.network().heal_between(a, b);
  const Pending write = client.submit(op::Create{"/forked"});
  world.run_for(10s);
  EXPECT_FALSE(write.ready());
  world.heal();
  c.start();
  EXPECT_EQ(count_children(world, "/kept"), 3);
}

TEST(Leader, ALeaderWhoseDiskStallsStepsDownAndSessionsSurvive) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  ClientProcess& owner = world.connect({&a, &b, &c}, {.shuffle_servers = false});
  const SessionId session = owner.session().id;
  a.stall_disks(true);
  append(world, client, "/kept", 1);
  world.await(
      "another leader", [&] { return cluster.b.leading() || cluster.c.leading(); },
      a.options().disk_stall_limit + 1s);
  append(world, client, "/kept", 1);

  world.run_for(3 * owner.session().timeout);
  a.stall_disks(false);
  EXPECT_EQ(count_children(world, "/kept"), 2);
  EXPECT_TRUE(owner.connected());
  EXPECT_EQ(owner.session().id, session);
}

TEST(Leader, LinksThatFellSilentAreReplacedBeforeAnElectionNeedsThem) {
  for (const bool both_ways : {false, true}) {
    ThreeVoters cluster;
    auto& [world, a, b, c, client] = cluster;
    std::vector<Socket*> ends = world.network().sockets_of(b);
    if (both_ways) {
      std::ranges::copy(world.network().sockets_of(c), std::back_inserter(ends));
    }
    for (Socket* end : ends) {
      if (&end->remote_host() != &a) {
        end->blackhole();
      }
    }
    a.kill();
    world.await(
        "a leader", [&] { return cluster.world.leader() != nullptr; },
        3 * a.options().election_timeout);
    world.run_for(2s);
    EXPECT_EQ(std::ranges::count_if(world.network().sockets_of(b),
                                    [](Socket* socket) { return socket->port() == Port::peer; }),
              1);
  }
}

TEST(Leader, ALeaderThatLosesPowerDelaysNoElection) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  a.cut_power();
  world.await(
      "a leader", [&] { return cluster.world.leader() != nullptr; },
      a.options().election_timeout + 100ms);
}

TEST(Leader, EachMemberRejoinsWithoutAnElection) {
  World world({.voters = 5});
  ServerProcess& leader = world.await_leader();
  for (ServerProcess* member : world.servers_except(leader)) {
    member->cut_power();
    world.run_for(1s);
    member->start();
    world.await_convergence();
  }
  EXPECT_EQ(world.checker().leader_changes(), 0);
}

TEST(Leader, ExpiriesThatAStalledLeaderDecidedAreDiscarded) {
  ThreeVoters cluster({.server = {.election_timeout = 8s, .disk_stall_limit = 7s}});
  auto& [world, a, b, c, client] = cluster;
  ClientProcess& alive = world.connect({&b}, {.session_timeout = 4s});
  ClientProcess& dead = world.connect({&a}, {.session_timeout = 4s});
  const SessionId kept = alive.session().id;
  const SessionId lost = dead.session().id;
  world.await_convergence();
  a.stall_disks(true);
  world.isolate_unnoticed(a);
  dead.kill();
  world.run_for(12s);
  ASSERT_TRUE(a.has_logged(text("expiring session {:#x}", raw(kept))));
  EXPECT_FALSE(a.serving());
  EXPECT_FALSE(b.replica().has_session(lost));

  a.stall_disks(false);
  world.heal();
  world.await_convergence();
  EXPECT_TRUE(a.replica().has_session(kept));
  EXPECT_EQ(alive.session().id, kept);
}

TEST(Leader, AServerWithTheIdZeroVotesAndLeads) {
  World world({.first_id = 0});
  ServerProcess& zero = world.server(0);
  ClientProcess& client = world.connect({&zero});
  world.await_convergence();
  world.server(1).kill();
  append(world, client, "/kept", 3);
  world.server(2).kill();
  world.server(1).start();
  EXPECT_EQ(&world.await_leader(), &zero);
  EXPECT_EQ(world.server(1).report().leader, ServerId{0});
  EXPECT_EQ(count_children(world, "/kept"), 3);
}

}  // namespace
}  // namespace covey::sim
