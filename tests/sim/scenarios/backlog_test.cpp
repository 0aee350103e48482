// A backlog of writes, expiries or reapable nodes takes many short turns. The slices here are
// short, so that a small load makes a backlog.

#include <algorithm>
#include <deque>
#include <string>
#include <utility>

#include "core/base/codec.hpp"
#include "tests/sim/scenarios/scenario.hpp"

namespace covey::sim {
namespace {

constexpr Work kShortSlice{20'000};

// Returns the most work that any server has done in one turn since the last call.
Work take_longest_turn(World& world) {
  Work longest{};
  for (ServerProcess& server : world.servers()) {
    longest = std::max(longest, server.longest_turn());
    server.reset_longest_turn();
  }
  return longest;
}

// Begins one multi that creates `count` nodes, whose paths begin with `prefix`.
Pending<client::Reply> begin_creates(ClientProcess& client, std::string_view prefix,
                                     std::size_t count, protocol::CreateMode mode) {
  std::vector<std::string> paths(count);
  std::vector<op::Write> creates;
  for (std::string& path : paths) {
    path = text("{}-{}", prefix, creates.size());
    creates.emplace_back(op::Create{path, "", mode});
  }
  return client.submit(op::Multi{creates});
}

void send_write(RawClient& client, std::size_t bytes) {
  client.send(protocol::Opcode::set_data, encode(BytesView{"/"}, Bytes(bytes, 'x'), -1));
}

void stall_all_disks(World& world, bool stalled) {
  for (ServerProcess& server : world.servers()) {
    server.stall_disks(stalled);
  }
}

TEST(Backlog, ABurstOfMultisTakesNoLongerTurnsThanAFewOfThem) {
  ThreeVoters cluster({.server = {.slice_work = kShortSlice}});
  World& world = cluster.world;
  const auto begin_multi = [&](ClientProcess& client, std::size_t number) {
    return begin_creates(client, text("/{}", number), 100, protocol::CreateMode::persistent);
  };
  ClientProcess& of_follower = world.connect({&cluster.b});
  expect_success(world, {begin_multi(of_follower, 0)});
  world.await_convergence();
  const Work one_multi = take_longest_turn(world);

  std::vector<Pending<client::Reply>> multis;
  for (std::size_t number = 1; number <= 40; ++number) {
    multis.push_back(begin_multi(of_follower, number));
  }
  world.await("the first multi", [&] { return multis.front().ready(); });
  ASSERT_TRUE(world.call(cluster.client, op::Create{"/small"}).ok());
  EXPECT_FALSE(multis.back().ready());
  expect_success(world, multis);
  world.await_convergence();
  EXPECT_LT(take_longest_turn(world), 5 * one_multi);
  EXPECT_EQ(world.checker().leader_changes(), 0U);
}

TEST(Backlog, NoTwoTurnsInARowApplyALargeTransaction) {
  ThreeVoters cluster({.server = {.slice_work = kShortSlice}});
  World& world = cluster.world;
  cluster.c.kill();
  for (int number = 0; number < 10; ++number) {
    expect_success(world, {begin_creates(cluster.client, text("/{}", number), 500,
                                         protocol::CreateMode::persistent)});
  }
  const std::size_t all_nodes = cluster.a.report().nodes;

  cluster.c.start();
  std::size_t nodes = cluster.c.report().nodes;
  std::vector<std::uint64_t> applying_turns;
  world.await("the follower", [&] {
    if (std::exchange(nodes, cluster.c.report().nodes) != cluster.c.report().nodes) {
      applying_turns.push_back(cluster.c.turns());
    }
    return nodes == all_nodes;
  });
  ASSERT_EQ(applying_turns.size(), 10U);
  for (std::size_t index = 1; index < applying_turns.size(); ++index) {
    EXPECT_GE(applying_turns[index] - applying_turns[index - 1], 2U);
  }
}

TEST(Backlog, AFollowerAppliesWhatItMissedInSlicesThatEndInsideEntries) {
  ThreeVoters cluster;
  World& world = cluster.world;
  cluster.c.kill();
  expect_success(world, begin_appends(cluster.client, "/missed", 1000, 1));
  ASSERT_GT(cluster.a.report().proposals.max, 4 * kKiB);
  const Zxid last = cluster.a.report().applied;

  cluster.c.options().slice_work = kShortSlice;
  cluster.c.start();
  std::uint64_t most_in_one_turn = 0;
  Zxid applied = cluster.c.report().applied;
  world.await("the follower", [&] {
    const Zxid before = std::exchange(applied, cluster.c.report().applied);
    most_in_one_turn =
        std::max<std::uint64_t>(most_in_one_turn, counter_of(applied) - counter_of(before));
    return applied >= last;
  });
  EXPECT_LT(most_in_one_turn, 50U);
  EXPECT_EQ(count_children(world, "/missed"), 1000);
}

TEST(Backlog, SessionsThatDieTogetherExpireAFewAtATime) {
  ThreeVoters cluster({.server = {.slice_work = kShortSlice}});
  World& world = cluster.world;
  const auto longest_turn_of_expiring = [&](std::size_t sessions) {
    std::vector<ClientProcess*> owners;
    while (owners.size() < sessions) {
      owners.push_back(&world.connect({&cluster.b}, {.session_timeout = 4s}));
      expect_success(world, {begin_creates(*owners.back(), text("/{}", owners.size()), 100,
                                           protocol::CreateMode::ephemeral)});
    }
    for (const ClientProcess* owner : owners) {
      world.isolate(*owner);
    }
    cluster.a.transfer_leadership(cluster.c);  // A new leader gives them all the same deadline.
    world.run_for(1s);
    take_longest_turn(world);
    world.await("the expiry", [&] { return cluster.b.report().ephemerals == 0; });
    world.await_convergence();
    cluster.c.transfer_leadership(cluster.a);
    const Work longest = take_longest_turn(world);
    world.await("the first leader", [&] { return cluster.a.leading(); });
    return longest;
  };
  const Work one_session = longest_turn_of_expiring(1);
  EXPECT_LT(longest_turn_of_expiring(20), 4 * one_session);
}

TEST(Backlog, ASweepOfManyContainersTakesShortTurns) {
  ThreeVoters cluster({.server = {.reap_interval = 5s, .slice_work = kShortSlice}});
  World& world = cluster.world;
  const std::size_t nodes_before = cluster.a.report().nodes;
  for (int group = 0; group < 10; ++group) {
    std::deque<std::string> paths;
    std::vector<op::Write> writes;
    for (int number = 0; number < 100; ++number) {
      const std::string& container = paths.emplace_back(text("/{}-{}", group, number));
      const std::string& child = paths.emplace_back(container + "/lock");
      writes.insert(writes.end(), {op::Create{container, "", protocol::CreateMode::container},
                                   op::Create{child}, op::Remove{child}});
    }
    ASSERT_TRUE(world.call(cluster.client, op::Multi{writes}).ok());
  }
  ASSERT_EQ(world.await_leader().report().nodes, nodes_before + 1000);
  take_longest_turn(world);
  world.await("the sweep", [&] { return cluster.b.report().nodes == nodes_before; });
  EXPECT_LT(take_longest_turn(world), 5 * kShortSlice);
}

TEST(Backlog, AFullWindowDelaysWritesButNeitherEndsTheirSessionsNorSavesOthers) {
  World world(
      {.server = {
           .min_session_timeout = 1s, .max_session_timeout = 1s, .slice_work = kShortSlice}});
  ServerProcess& leader = world.await_leader();
  RawClient& first = world.add_raw_client(leader);
  RawClient& queued = world.add_raw_client(leader);
  world.run_for(100ms);
  stall_all_disks(world, true);
  send_write(first, 200 * kKiB);
  world.run_for(100ms);
  send_write(queued, 1);
  world.run_for(3s);
  EXPECT_EQ(leader.replica().metrics().expired_sessions, 1U);

  stall_all_disks(world, false);
  world.run_for(500ms);
  EXPECT_EQ(queued.last_reply_code(), protocol::Error::ok);
  EXPECT_FALSE(queued.disconnected());
  EXPECT_TRUE(first.disconnected());
}

TEST(Backlog, AbandonedWritesStopNewSessionsAtTheirServerUntilTheyAreDecided) {
  ThreeVoters cluster({.server = {.max_buffered_bytes = 100 * kKiB, .slice_work = kShortSlice}});
  World& world = cluster.world;
  const auto refusals = [&] { return cluster.a.replica().metrics().refusals.connections; };
  std::vector<RawClient*> writers;
  while (writers.size() < 10) {
    writers.push_back(&world.add_raw_client(cluster.b));
  }
  world.run_for(100ms);
  stall_all_disks(world, true);
  for (RawClient* writer : writers) {
    send_write(*writer, 50 * kKiB);
    world.run_for(50ms);
    writer->close();
  }
  ClientProcess& of_other_server = world.add_client({&cluster.c});
  world.run_for(100ms);
  EXPECT_EQ(refusals(), 0U);
  ClientProcess& refused = world.add_client({&cluster.b});
  world.run_for(100ms);
  EXPECT_EQ(refusals(), 1U);

  stall_all_disks(world, false);
  EXPECT_TRUE(world.call(of_other_server, op::Create{"/other"}).ok());
  EXPECT_TRUE(world.call(refused, op::Create{"/refused"}).ok());
  EXPECT_EQ(refusals(), 1U);
}

}  // namespace
}  // namespace covey::sim
