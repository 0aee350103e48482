// Voters are added, removed and replaced.

#include <algorithm>

#include "tests/sim/scenarios/scenario.hpp"

namespace covey::sim {
namespace {

WorldOptions with_reconfig(std::uint64_t seed = 1) {
  return {.seed = seed, .server = {.policy = {.reconfig = true}}};
}

TEST(Membership, EveryVoterCanBeReplacedAtOnceUnderLoad) {
  ThreeVoters cluster(with_reconfig());
  auto& [world, a, b, c, client] = cluster;
  const std::vector successors{&world.add_server(), &world.add_server(), &world.add_server()};
  ClientProcess& writer = world.connect(successors);
  world.await_convergence();
  const auto writes = begin_appends(writer, "/kept", 50);
  EXPECT_EQ(world.reconfigure(b, successors), protocol::Error::ok);
  expect_success(world, writes);
  append(world, writer, "/kept", 1);

  for (ServerProcess& server : world.servers()) {
    server.cut_power();
  }
  std::ranges::for_each(successors, &ServerProcess::start);
  EXPECT_EQ(count_children(world, "/kept"), 51);
}

TEST(Membership, ADemotedLeaderCountsForNoQuorum) {
  ThreeVoters cluster(with_reconfig());
  auto& [world, a, b, c, client] = cluster;
  ServerProcess& d = world.add_server();
  world.await_convergence();
  ASSERT_EQ(world.reconfigure(b, {&b, &c, &d}, {&a}), protocol::Error::ok);
  append(world, client, "/kept", 1);
  world.await_convergence();
  EXPECT_EQ(a.report().mode, server::Mode::observer);

  c.kill();
  d.kill();
  const Pending write = client.submit(op::Create{"/unsupported"});
  world.run_for(5s);
  EXPECT_FALSE(write.ready());
  d.start();
  EXPECT_TRUE(world.await(write).ok());
}

TEST(Membership, AChangeThatWouldLeaveNoQuorumIsRefused) {
  ThreeVoters cluster(with_reconfig());
  auto& [world, a, b, c, client] = cluster;
  const std::vector voters{&a, &world.add_server(), &world.add_server()};
  voters[1]->kill();
  voters[2]->kill();
  const auto answer = world.reconfigure(a, voters);
  ASSERT_TRUE(answer.has_value());
  EXPECT_NE(answer, protocol::Error::ok);
  append(world, client, "/kept", 1);
  EXPECT_EQ(a.replica().ensemble().voters(), a.options().voters());
}

TEST(Membership, OldAndNewVotersNeverBothCommitWhereverAChangeIsCutShort) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    ThreeVoters cluster(with_reconfig(seed));
    auto& [world, a, b, c, client] = cluster;
    const std::vector successors{&a, &world.add_server(), &world.add_server()};
    ClientProcess& old_side = world.connect({&b});
    ClientProcess& new_side = world.connect({successors.back()});
    world.await_convergence();
    world.begin_reconfig(a, successors);
    world.run_for(world.random().between(0ms, 5ms));
    for (const ServerProcess* successor : successors) {
      world.network().partition(*successor, b);
      world.network().partition(*successor, c);
    }
    const Pending old_write = old_side.submit(op::Create{"/old"});
    const Pending new_write = new_side.submit(op::Create{"/new"});
    world.run_for(3s);
    EXPECT_FALSE(old_write.ready() && new_write.ready());
    world.heal();
    EXPECT_TRUE(world.await(old_write).ok());
    EXPECT_EQ(count_children(world, "/old"), 0);
  }
}

TEST(Membership, AVoterAddedByEditingFilesIsRefusedAndTheRestGoOn) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  ServerProcess& d = world.add_server();
  world.run_for(2s);
  EXPECT_FALSE(d.serving());
  EXPECT_TRUE(a.has_logged("server 4 does not have the same server.N lines"));

  for (ServerProcess* member : {&c, &b, &a}) {
    member->kill();
    const protocol::Ensemble lines =
        std::exchange(member->options().ensemble, d.options().ensemble);
    EXPECT_NE(member->startup_error().find("set reconfigEnabled=true"), std::string::npos);
    append(world, client, "/kept", 1);
    member->options().ensemble = lines;
    member->start();
    world.await("it to rejoin", [&] { return member->serving(); });
  }
  EXPECT_FALSE(d.serving());
  d.kill();
  EXPECT_EQ(count_children(world, "/kept"), 3);
}

TEST(Membership, AServerThatIsNotListedMakesNoQuorum) {
  for (const WorldOptions& options : {WorldOptions{}, with_reconfig()}) {
    ThreeVoters cluster(options);
    auto& [world, a, b, c, client] = cluster;
    world.add_server();
    world.add_server();
    world.run_for(1s);
    b.kill();
    c.kill();
    world.run_for(1s);
    EXPECT_TRUE(nobody_serves_for(world, 5s));
  }
}

TEST(Membership, AServerWithAnotherClustersDataMakesNoQuorum) {
  ThreeVoters other({.seed = 2});
  append(other.world, other.client, "/foreign", 20);
  other.world.await_convergence();
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  c.kill();
  c.wipe();
  FakeDisk& foreign = other.world.server(c.id()).data_disk();
  for (const std::string& name : foreign.list()) {
    c.data_disk().create(name)->write(0, foreign.peek(name, 0, kMiB));
  }
  world.checker().ignore(c);
  c.start();
  append(world, client, "/kept", 3);
  b.kill();
  world.run_for(1s);
  EXPECT_TRUE(nobody_serves_for(world, 5s));
  EXPECT_TRUE(a.has_logged(text("ignoring server {}: its data is from cluster", raw(c.id()))));

  c.kill();
  b.start();
  EXPECT_EQ(count_children(world, "/kept"), 3);
  EXPECT_EQ(count_children(world, "/foreign"), -1);
}

}  // namespace
}  // namespace covey::sim
