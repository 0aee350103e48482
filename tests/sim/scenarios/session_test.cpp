// How sessions end, and when they must not.

#include <algorithm>

#include "core/base/codec.hpp"
#include "core/tree/state.hpp"
#include "tests/sim/scenarios/scenario.hpp"

namespace covey::sim {
namespace {

constexpr auto kEphemeral = protocol::CreateMode::ephemeral;

TEST(Sessions, AnEphemeralCreateBehindTheCloseFails) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  for (ServerProcess* server : {&a, &b}) {
    const std::int32_t changes = world.call(client, op::Exists{"/"}).stat.cversion;
    RawClient& closer = world.add_raw_client(*server);
    const auto create = [&](BytesView path) {
      closer.send(protocol::Opcode::create,
                  encode(protocol::CreateRequest{
                      path, "", {{protocol::permission::kAll, "world", "anyone"}}, kEphemeral}));
    };
    create("/before");
    closer.send(protocol::Opcode::close_session);
    create("/behind");
    world.run_for(1s);
    EXPECT_EQ(world.call(client, op::Exists{"/"}).stat.cversion, changes + 2);
    EXPECT_EQ(count_children(world, "/behind"), -1);
  }
}

TEST(Sessions, AnEphemeralCreateThatRacesWithExpiryLeavesNothing) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    ThreeVoters cluster({.seed = seed});
    auto& [world, a, b, c, client] = cluster;
    ClientProcess& owner = world.connect({&b});
    const SessionId session = owner.session().id;
    owner.submit(op::Create{"/racing", "", kEphemeral}, {.session = session});
    world.run_for(world.random().between(0ms, 1ms));
    a.expire(session);
    world.run_for(world.random().between(0ms, 1ms));
    for (Socket* socket : world.network().sockets_of(seed % 2 == 0 ? b : c)) {
      socket->reset();
    }
    world.await("the expiry", [&] {
      return std::ranges::all_of(cluster.world.servers(), [&](const ServerProcess& server) {
        const bool has_ended = !server.replica().has_session(session);
        EXPECT_FALSE(has_ended && server.report().ephemerals > 0) << seed;
        return has_ended;
      });
    });
    EXPECT_EQ(count_children(world, "/racing"), -1) << seed;
    EXPECT_EQ(a.report().ephemerals, 0);
  }
}

TEST(Sessions, EndingOneWithMegabytesOfEphemeralPathsIsASmallRecord) {
  constexpr std::size_t kNodes = 400;
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  ClientProcess& owner = world.connect();
  const std::string prefix = "/" + std::string(10 * kKiB, 'p');
  for (std::size_t node = 0; node < kNodes; ++node) {
    ASSERT_TRUE(
        world.call(owner, op::Create{prefix, "", protocol::CreateMode::ephemeral_sequential}).ok());
  }
  world.await_convergence();
  ASSERT_EQ(a.report().ephemerals, kNodes);
  owner.kill();
  world.await("the expiry", [&] { return cluster.a.report().ephemerals == 0; });
  // The history needs their names, but has what they share only once.
  EXPECT_LT(a.report().proposals.last, prefix.size() + (10 * kNodes));
  power_cycle(world);
  EXPECT_EQ(a.report().ephemerals, 0);
}

TEST(Sessions, StepsOfTheWallClockChangeNoTimeout) {
  for (const std::chrono::hours step : {std::chrono::hours{1}, std::chrono::hours{-1}}) {
    ThreeVoters cluster;
    auto& [world, a, b, c, client] = cluster;
    ClientProcess& alive = world.connect({&b});
    ClientProcess& dead = world.connect();
    const client::Session kept = alive.session();
    const client::Session lost = dead.session();
    const WallTime before = world.call(alive, op::Create{"/before"}).stat.ctime;
    dead.kill();
    a.step_wall_clock(step);
    b.step_wall_clock(-step);

    const WallTime after = world.call(alive, op::Create{"/after"}).stat.ctime;
    EXPECT_EQ(std::chrono::round<std::chrono::hours>(Milliseconds{raw(after) - raw(before)}), step);
    world.run_for(lost.timeout - 1s);
    EXPECT_TRUE(a.replica().has_session(lost.id));
    world.run_for(3s);
    EXPECT_FALSE(a.replica().has_session(lost.id));
    EXPECT_TRUE(a.replica().has_session(kept.id));
    EXPECT_EQ(world.checker().leader_changes(), 0);
  }
}

TEST(Sessions, AConnectionThatFallsSilentIsReplacedAndFreed) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  ClientProcess& owner = world.connect({&b});
  const SessionId session = owner.session().id;
  owner.socket()->blackhole();
  world.network().sockets_of(b).back()->blackhole();
  EXPECT_TRUE(world.call(owner, op::Create{"/once"}).ok());
  EXPECT_EQ(owner.session().id, session);
  world.run_for(2 * owner.session().timeout);
  EXPECT_EQ(b.report().connections, 1);
}

TEST(Sessions, AClientThatStopsReadingCostsLittleMemoryAndLosesNoTime) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  ASSERT_TRUE(world.call(client, op::Create{"/large", Bytes(256 * kKiB, 'x')}).ok());
  std::vector<Pending<client::Reply>> reads(64);
  std::ranges::generate(reads, [&] { return cluster.client.submit(op::GetData{"/large"}); });
  client.pause();
  world.run_for(100ms);
  EXPECT_LT(a.unsent_bytes(), 2 * kMiB);
  client.resume();
  world.await("the last reply", [&] { return reads.back().ready(); }, 1s);
  expect_success(world, reads);
}

TEST(Sessions, AServerThatIsCutOffConfirmsNoHeartbeat) {
  for (const bool on_leader : {false, true}) {
    ThreeVoters cluster({.server = {.election_timeout = 3s}});
    auto& [world, a, b, c, client] = cluster;
    ServerProcess& server = on_leader ? a : b;
    ClientProcess& holder = world.connect({&server}, {.session_timeout = 4s});
    world.isolate_unnoticed(server);
    const Instant deadline = holder.client().session_deadline();
    world.run_for(2s);
    ASSERT_TRUE(server.serving());
    EXPECT_EQ(holder.client().session_deadline(), deadline);
  }
}

TEST(Sessions, AWriteLeftBehindOnAnotherServerNeverLands) {
  ThreeVoters cluster;
  auto& [world, a, b, c, client] = cluster;
  ClientProcess& stock = world.connect({&b, &c}, {.shuffle_servers = false, .extensions = false});
  world.network().block(b, a);
  const Pending stale = stock.submit(op::Create{"/stale"});
  world.run_for(5ms);
  world.network().partition(stock, b);
  stock.socket()->fail_locally();
  EXPECT_EQ(world.await(stale).status, Status::outcome_unknown);
  stock.submit(op::Sync{});
  EXPECT_EQ(world.call(stock, op::Exists{"/stale"}).status, Status::no_node);
  world.heal();
  world.run_for(2s);
  EXPECT_EQ(count_children(world, "/stale"), -1);
}

TEST(Sessions, AClientOfASurvivingServerKeepsItsConnectionThroughAnElection) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    ThreeVoters cluster({.seed = seed});
    auto& [world, a, b, c, client] = cluster;
    ClientProcess& stock = world.connect({&b}, {.extensions = false});
    const Socket* connection = stock.socket();
    const auto writes = begin_appends(stock, "/kept", 20);
    world.run_for(world.random().between(0ms, 2ms));
    a.kill();
    expect_success(world, writes);
    EXPECT_EQ(stock.socket(), connection);
    EXPECT_EQ(count_children(world, "/kept"), 20) << seed;
  }
}

TEST(Sessions, ASlowMemberOfABarrierDoesNotEndALaterRound) {
  World world({.voters = 1, .network = {.split_odds = 1'000'000}});
  ServerProcess& server = world.server(1);
  struct Member {
    ClientProcess& process;
    recipes::RecipeId barrier{};
    Pending<recipes::StartResult> entered;
  };
  const auto come = [&] {
    Member member{world.connect()};
    member.process.in_turn([&] {
      member.barrier = member.process.recipes().enter_barrier("/b", 2, {.done = member.entered});
    });
    return member;
  };
  const Member slow = come();
  const Member quick = come();
  ASSERT_TRUE(world.await(slow.entered).ok() && world.await(quick.entered).ok());
  quick.process.in_turn([&] { quick.process.recipes().close(quick.barrier); });
  world.run_for(50ms);
  slow.process.in_turn([&] { slow.process.recipes().leave_barrier(slow.barrier, 10s, {}); });
  world.await("`ready` to be marked for removal", [&] {
    return server.replica().state().tree().find("/b/ready")->attributes().version == 1;
  });
  world.network().block(slow.process, server);

  const Member third = come();
  const Member fourth = come();
  ASSERT_TRUE(world.await(third.entered).ok() && world.await(fourth.entered).ok());
  // Another slow member of the first round would mark the node in this way.
  ASSERT_TRUE(world.call(quick.process, op::SetData{"/b/ready", "", 0}).ok());
  world.heal();
  world.run_for(500ms);
  const Member early = come();
  world.run_for(500ms);
  EXPECT_FALSE(early.entered.ready());
}

}  // namespace
}  // namespace covey::sim
