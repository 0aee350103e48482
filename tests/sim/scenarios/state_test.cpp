// Replicas hold the same state, notice when they do not, and refuse what they could not hold.

#include <algorithm>
#include <limits>

#include "tests/sim/scenarios/scenario.hpp"
#include "tests/sim/world/offline.hpp"

namespace covey::sim {
namespace {

TEST(State, IsTheSameWhateverAReplicasSettingsClockAndRestarts) {
  World world({.voters = 3, .observers = 1, .start = false});
  ServerProcess& odd = world.server(4);
  odd.options().policy.schemes.digest = false;
  odd.options().access.skip_acl = true;
  odd.options().max_session_timeout = 5s;
  odd.options().snapshot_log_bytes = kKiB;
  odd.step_wall_clock(std::chrono::hours{-24});
  world.server(1).options().batch_bytes = 1;
  world.server(2).options().batch_bytes = 300;
  world.start_all();

  const std::vector<client::Acl> creator_only{{protocol::permission::kAll, "auth", ""}};
  for (std::uint32_t round = 0; round < 12; ++round) {
    ServerProcess& voter = world.server(1 + (round % 3));
    ClientProcess& owner = world.connect({&voter});
    const std::string login = text("user{}:secret", round);
    const std::string path = text("/own{}", round);
    owner.submit(op::Authenticate{"digest", login});
    owner.submit(op::Create{.path = path, .acl = creator_only});
    const auto writes = begin_appends(owner, "/kept", 5);
    EXPECT_EQ(world.call(owner, op::GetAcl{path}).acl,
              (std::vector<client::Acl>{{protocol::permission::kAll, "digest", digest_id(login)}}));
    expect_success(world, writes);
    const SessionId session = owner.session().id;
    owner.kill();
    voter.expire(session);
    world.await("the expiry", [&] { return !voter.replica().has_session(session); });
    for (ServerProcess* restarted : {&odd, &world.await_leader()}) {
      restarted->cut_power();
      restarted->start();
    }
    world.await_convergence();
  }
  EXPECT_EQ(count_children(world, "/kept"), 60);
}

TEST(Divergence, IsFoundWithinABoundedNumberOfWritesAndTheOddReplicaIsRebuilt) {
  for (const bool on_leader : {false, true}) {
    SCOPED_TRACE(on_leader);
    ThreeVoters cluster({.server = short_retention()});
    auto& [world, a, b, c, client] = cluster;
    ServerProcess& odd = on_leader ? a : b;
    const std::uint64_t incarnation = odd.starts();
    odd.corrupt_tree();
    int writes = 0;
    for (; odd.has_corrupt_tree(); ++writes) {
      ASSERT_LT(writes, 512);
      append(world, client, "/kept", 1);
    }
    EXPECT_EQ(count_children(world, "/kept"), writes);
    EXPECT_TRUE(odd.has_logged("a majority holds other data"));
    EXPECT_EQ(odd.starts(), incarnation);
    EXPECT_EQ(world.checker().rebuilds(), 1);
    EXPECT_EQ(world.checker().leader_changes(), on_leader ? 1 : 0);
    power_cycle(world);
    EXPECT_FALSE(odd.needs_repair());
  }
}

TEST(Divergence, IsFoundInAnIdleClusterAndOnAnObserver) {
  World world({.voters = 3, .observers = 1});
  world.await_convergence();
  for (ServerProcess& server : world.servers()) {
    server.corrupt_tree();
    world.await("it to be rebuilt", [&] { return !server.needs_repair(); }, 1s);
    world.await_convergence();
  }
  EXPECT_EQ(world.checker().rebuilds(), 4);
}

TEST(Divergence, BetweenTwoIsReportedAndWaitsForAThirdToBreakTheTie) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  c.kill();
  a.corrupt_tree();
  append(world, client, "/kept", 3);
  world.run_for(2s);
  EXPECT_TRUE(b.has_logged("hold different data"));
  EXPECT_EQ(world.checker().rebuilds(), 0);
  c.start();
  world.await("a to be rebuilt", [&] { return !cluster.a.needs_repair(); });
  EXPECT_EQ(count_children(world, "/kept"), 3);
  EXPECT_EQ(world.checker().rebuilds(), 1);
}

TEST(Divergence, DoesNotSpreadByASnapshotToAMemberThatWasAway) {
  ThreeVoters cluster({.server = short_retention()});
  auto& [world, a, b, c, client] = cluster;
  c.kill();
  append(world, client, "/kept", 30);
  world.run_for(100ms);
  a.corrupt_tree();
  world.run_for(a.options().election_timeout);
  append(world, client, "/kept", 200);
  c.start();
  world.await("a to be rebuilt", [&] { return !cluster.a.needs_repair(); }, 5s);
  EXPECT_EQ(count_children(world, "/kept"), 230);
  EXPECT_GT(c.syncs().snap, 0);
  EXPECT_EQ(world.checker().rebuilds(), 1);
}

TEST(Divergence, ARebuildCanLoseItsPowerAtAnyOperation) {
  bool interrupted = true;
  for (std::uint64_t operations = 0; interrupted; ++operations) {
    SCOPED_TRACE(operations);
    ThreeVoters cluster({.seed = operations, .server = short_retention()});
    auto& [world, a, b, c, client] = cluster;
    append(world, client, "/kept", 10);
    world.run_for(20ms);
    b.corrupt_tree();
    take_snapshot(world, b);
    b.data_disk().fail_after(operations, DiskFault::power_cut);
    world.await("b to be rebuilt or fail",
                [&] { return !cluster.b.needs_repair() || !cluster.b.running(); });
    interrupted = !b.running();
    b.cut_power();
    b.start();
    world.await("b to be rebuilt", [&] { return !cluster.b.needs_repair(); });
    EXPECT_EQ(count_children(world, "/kept"), 10);
  }
}

TEST(QuotaLimits, AWriteWaitsForTheLargeReadsAheadOfItRatherThanOverflowTheirBuffer) {
  ThreeVoters cluster({.server = {.max_buffered_bytes = 4 * kMiB}});
  auto& [world, a, b, c, client] = cluster;
  const Bytes value(900 * kKiB, 'v');
  ASSERT_TRUE(world.call(client, op::Create{"/large", value}).ok());
  const Socket* connection = client.socket();
  std::vector<Pending<client::Reply>> calls;
  client.in_turn([&] {
    for (int read = 0; read < 40; ++read) {
      client.client().submit(op::GetData{"/large"}, {.may_see_later_writes = true},
                             calls.emplace_back());
    }
    client.client().submit(op::SetData{"/large", "small"}, {}, calls.emplace_back());
  });
  expect_success(world, calls);
  EXPECT_EQ(client.socket(), connection);
  EXPECT_EQ(a.replica().metrics().refusals.slow_clients, 0);
}

TEST(QuotaLimits, WhatOneMemberAcceptsReplicatesEverywhereAndTheRestIsRefusedCleanly) {
  constexpr std::size_t kLimit = 8 * kKiB;
  World world({.start = false, .server = {.history_bytes = 1}});
  for (ServerProcess& server : world.servers()) {
    server.options().max_request_bytes = server.id() == ServerId{1} ? kLimit : kKiB;
  }
  world.start_all();
  ClientProcess& client = world.connect({&world.server(1)});
  const Socket* connection = client.socket();
  // In the log, the `auth` entry becomes this long name, and the path gains ten digits.
  const std::string login = std::string(2 * kKiB, 'u') + ":secret";
  const std::vector<client::Acl> grows{{protocol::permission::kAll, "auth", ""}};
  ASSERT_TRUE(world.call(client, op::Authenticate{"digest", login}).ok());
  ASSERT_TRUE(world.call(client, op::Create{"/sized"}).ok());
  const auto create = [&](ClientProcess& through, std::size_t request_bytes) {
    constexpr std::size_t kBytesBesidesData = 47;
    const Bytes data(request_bytes - kBytesBesidesData, 'x');
    constexpr auto kMode = protocol::CreateMode::persistent_sequential;
    return world.call(through, op::Create{"/sized/", data, kMode, grows}).status;
  };
  world.await_convergence();
  world.server(3).kill();
  EXPECT_EQ(create(client, kLimit - 1), Status::ok);
  EXPECT_EQ(create(client, kLimit), Status::ok);
  EXPECT_EQ(create(client, kLimit + 1), Status::too_large);
  EXPECT_EQ(client.socket(), connection);
  EXPECT_EQ(create(world.connect({&world.server(2)}), kKiB + 1), Status::too_large);

  world.server(3).start();
  world.await_convergence();
  power_cycle(world);
  EXPECT_EQ(count_children(world, "/sized"), 2);
}

// Starts three voters with a /queue that has given out all but a few of its sequence numbers.
void start_near_sequence_limit(World& world, std::int32_t numbers_left) {
  for (ServerProcess& server : world.servers()) {
    auto backup = backup_with("/queue");
    tree::Attributes attributes = backup->tree().find("/queue")->attributes();
    attributes.children_created = std::numeric_limits<std::int32_t>::max() - numbers_left;
    mutable_tree(*backup).overwrite("/queue", "", attributes);
    restore(server, std::move(backup));
  }
  world.start_all();
}

TEST(QuotaLimits, SequenceNumbersStopInsteadOfWrapping) {
  World world({.start = false});
  start_near_sequence_limit(world, 2);
  ClientProcess& client = world.connect();
  const op::Create next{"/queue/", "", protocol::CreateMode::persistent_sequential};
  EXPECT_EQ(world.call(client, next).path, "/queue/2147483645");
  EXPECT_EQ(world.call(client, next).path, "/queue/2147483646");
  EXPECT_EQ(world.call(client, next).status, Status::bad_arguments);
  power_cycle(world);
  EXPECT_EQ(world.call(client, next).status, Status::bad_arguments);
}

TEST(QuotaLimits, ALockWhoseSequenceNumbersRunOutHasOneHolderAtATimeAndGoesOn) {
  World world({.start = false});
  start_near_sequence_limit(world, 10);
  struct Contender {
    ClientProcess& process;
    recipes::RecipeId hold{};
    Pending<recipes::StartResult> started;

    void contend() {
      process.in_turn([this] {
        process.recipes().close(hold);
        started = {};
        hold = process.recipes().lock("/queue", recipes::LockMode::exclusive, "", {.done = started},
                                      {});
      });
    }
  };
  std::vector<Contender> contenders{{world.connect()}, {world.connect()}, {world.connect()}};
  std::ranges::for_each(contenders, &Contender::contend);
  const auto has_answer = [](const Contender& contender) { return contender.started.ready(); };
  std::int64_t token = 0;
  for (int grants = 0; grants < 12; ++grants) {
    world.await("a grant", [&] { return std::ranges::any_of(contenders, has_answer); });
    world.run_for(50ms);
    Contender& holder = *std::ranges::find_if(contenders, has_answer);
    ASSERT_TRUE(holder.started->ok()) << holder.started->detail;
    ASSERT_EQ(std::ranges::count_if(contenders, has_answer), 1);
    EXPECT_GT(holder.started->token, token);
    token = holder.started->token;
    holder.contend();
  }
}

}  // namespace
}  // namespace covey::sim
