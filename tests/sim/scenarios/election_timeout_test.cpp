// How long servers wait for a peer that is silent.

#include "tests/sim/scenarios/scenario.hpp"

namespace covey::sim {
namespace {

// Freezes the leader, and returns how long its replacement takes.
Duration replace_frozen_leader(World& world, ServerProcess& leader) {
  const Duration began = world.now();
  leader.pause();
  world.await("another leader",
              [&] { return world.leader() != &leader && world.leader() != nullptr; });
  return world.now() - began;
}

TEST(ElectionTimeout, ItBacksOffWhileLeadersKeepPausingAndThenRecovers) {
  World world;
  const auto pause_leaders = [&world](int count) {
    const std::uint64_t before = world.checker().leader_changes();
    for (; count > 0; --count) {
      ServerProcess& leader = world.await_leader();
      leader.pause();
      world.run_for(1200ms);
      leader.resume();
      world.run_for(500ms);
    }
    return world.checker().leader_changes() - before;
  };
  EXPECT_EQ(pause_leaders(3), 3);
  EXPECT_LT(pause_leaders(8), 8);
  EXPECT_EQ(pause_leaders(3), 0);

  world.run_for(61s);
  ServerProcess& leader = world.await_leader();
  EXPECT_LT(replace_frozen_leader(world, leader), leader.options().election_timeout + 100ms);
}

TEST(ElectionTimeout, LeadersThatReallyFailDoNotSlowTheNextFailover) {
  World world;
  for (int round = 0; round < 10; ++round) {
    ServerProcess& leader = world.await_leader();
    EXPECT_LT(replace_frozen_leader(world, leader), leader.options().election_timeout + 100ms);
    leader.kill();
    leader.start();
  }
}

TEST(ElectionTimeout, ALeaderWhoseEveryTurnIsLateStillNoticesTheDead) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  world.connect({&b}, {.session_timeout = 4s}).kill();
  c.cut_power();
  for (int turn = 0; turn < 50; ++turn) {
    a.pause();
    world.run_for(300ms);
    a.resume();
    world.run_for(1ms);
  }
  EXPECT_TRUE(a.has_logged(text("lost the link to server {}", raw(c.id()))));
  EXPECT_EQ(a.times_logged("expiring session"), 1);
  EXPECT_EQ(world.checker().leader_changes(), 0);
}

}  // namespace
}  // namespace covey::sim
