// A leader whose loop is busy keeps its office. One that is stuck or frozen loses it.

#include "tests/sim/scenarios/scenario.hpp"

namespace covey::sim {
namespace {

TEST(BusyLeader, OutlastsSeveralElectionTimeouts) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  a.stick_loop();
  const Pending written = client.submit(op::Create{"/a"});
  world.run_for(3 * a.options().election_timeout);
  EXPECT_FALSE(written.ready());

  a.restore_processor();
  EXPECT_TRUE(world.await(written).ok());
  EXPECT_EQ(world.checker().leader_changes(), 0);
}

TEST(BusyLeader, IsReplacedIfItsLoopIsStuckForGood) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  a.stick_loop();
  const Duration limit = a.options().max_busy_time() + a.options().election_timeout + 50ms;
  ASSERT_TRUE(world.run_until([&] { return cluster.world.leader() != &cluster.a; }, limit));
  EXPECT_TRUE(world.call(world.connect({&b}), op::Create{"/a"}).ok());
}

TEST(BusyLeader, IsReplacedAsFastAsEverIfItFreezes) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  a.stick_loop();
  world.run_for(a.options().election_timeout);
  a.pause();
  const Duration limit = a.options().election_timeout + 50ms;
  EXPECT_TRUE(world.run_until([&] { return cluster.world.leader() != &cluster.a; }, limit));
}

TEST(BusyLeader, RepliesOnlyAtTheEndOfItsTurn) {
  constexpr std::int64_t kSlowness = 100'000;
  World world({.voters = 1});
  ClientProcess& client = world.connect();
  ServerProcess& server = world.await_leader();
  server.reset_longest_turn();
  server.slow_processor(kSlowness);
  const Duration began = world.now();
  EXPECT_TRUE(world.call(client, op::Exists{"/"}).ok());
  EXPECT_GT(server.longest_turn(), Work{});
  EXPECT_GE(world.now() - began, server.longest_turn() * kSlowness);
}

}  // namespace
}  // namespace covey::sim
