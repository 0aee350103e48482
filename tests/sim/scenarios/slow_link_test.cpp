// Links that stay up, but carry less than the servers want to send.

#include <algorithm>
#include <deque>

#include "tests/sim/scenarios/scenario.hpp"

namespace covey::sim {
namespace {

using protocol::Opcode;
using server::Mode;

// With this lag, and the network's 64 KiB in flight, a link carries about 200 KB a second.
constexpr Milliseconds kSlowLinkLag{400};
constexpr Milliseconds kMaxStaleness{4000};

server::Options patient_with_links() {
  return {.election_timeout = 1s, .max_staleness = kMaxStaleness};
}

RawClient& connect_raw(World& world, ServerProcess& server) {
  RawClient& raw = world.add_raw_client(server);
  raw.send(Opcode::exists, encode(Bytes{"/"}, false));
  world.await("a session", [&] { return raw.last_reply_code().has_value(); });
  return raw;
}

// Writes about 500 KB a second until `is_done`, which it calls five times a second.
void overload(ThreeVoters& cluster, const World::Condition& is_done) {
  const Bytes value(100'000, 'x');
  ASSERT_TRUE(cluster.world.call(cluster.client, op::Create{"/bulk"}).ok());
  for (int step = 0; !is_done(); ++step) {
    ASSERT_LT(step, 100);
    ASSERT_TRUE(cluster.world.call(cluster.client, op::SetData{"/bulk", value}).ok());
    cluster.world.run_for(200ms);
  }
}

TEST(SlowLink, RenewalsAndSmallWritesPassLargeWrites) {
  ThreeVoters cluster({.server = {.election_timeout = 1s}});
  auto& [world, a, b, c, client] = cluster;
  const client::Options patient{.session_timeout = 40s, .call_timeout = 60s};
  std::vector<ClientProcess*> writers;
  writers.reserve(4);
  for (int count = 0; count < 4; ++count) {
    writers.push_back(&world.connect({&b}, patient));
  }
  RawClient& bystander = connect_raw(world, b);
  world.network().slow_down(a, kSlowLinkLag);

  // Each write takes longer than the bystander's session. It fails, so nothing large comes back.
  const Bytes value(1'000'000, 'x');
  std::vector<Pending<client::Reply>> large;
  large.reserve(3);
  for (int index = 0; index < 3; ++index) {
    large.push_back(writers.at(index)->submit(op::SetData{"/missing", value}));
  }
  world.run_for(200ms);
  const Pending small = writers.back()->submit(op::Create{"/small"});
  const auto finished = [&] {
    return std::ranges::count_if(large, &Pending<client::Reply>::ready);
  };
  for (int step = 0; finished() < 3; ++step) {
    ASSERT_LT(step, 80);
    ASSERT_TRUE(small.ready() || finished() <= 1);
    ASSERT_LT(b.unsent_bytes(), 256 * kKiB);
    bystander.send(Opcode::ping);
    world.run_for(500ms);
  }
  EXPECT_GT(world.now(), 12s);
  EXPECT_EQ(large.back()->status, Status::no_node);
  EXPECT_FALSE(bystander.disconnected());
  EXPECT_FALSE(a.has_logged("expiring session"));
  EXPECT_EQ(world.checker().leader_changes(), 0);
}

TEST(SlowLink, ACandidateSaysThatItWaitsForAVoterThatIsFarBehind) {
  ThreeVoters cluster({.server = patient_with_links()});
  auto& [world, a, b, c, client] = cluster;
  world.network().slow_down(b, kSlowLinkLag);
  append(world, client, "/bulk", 10, 100'000);
  a.cut_power();
  world.await("the reason", [&] { return !cluster.c.report().no_leader_reason.empty(); });
  world.await("the warning",
              [&] { return cluster.c.has_logged("has won the election, and waits"); });
  world.await("a leader", [&] { return cluster.c.report().mode == Mode::leader; });
  EXPECT_EQ(c.report().no_leader_reason, "");
}

TEST(SlowLink, AWriteThatIsHalfSentWhenTheLeaderChangesIsAppliedOnceAndInOrder) {
  for (const bool link_closes : {false, true}) {
    ThreeVoters cluster({.server = {.election_timeout = 1s}});
    auto& [world, a, b, c, client] = cluster;
    ASSERT_TRUE(world.call(client, op::Create{"/queue"}).ok());
    ClientProcess& writer = world.connect({&b}, {.session_timeout = 40s, .call_timeout = 60s});
    world.network().slow_down(a, kSlowLinkLag);
    const auto writes = begin_appends(writer, "/queue", 3, 600'000);
    world.run_for(1s);
    ASSERT_FALSE(writes.front().ready());

    if (link_closes) {
      a.kill();
      a.start();
    } else {
      a.transfer_leadership(c);
    }
    world.await("a new epoch", [&] {
      return cluster.b.times_logged("following server") > 1 ||
             cluster.b.has_logged("leading epoch");
    });
    world.heal();
    expect_success(world, writes);
    EXPECT_EQ(count_children(world, "/queue"), 3);
    EXPECT_FALSE(a.has_logged("malformed"));
  }
}

TEST(SlowLink, AFollowerThatFallsBehindStopsServingUntilItHasCaughtUp) {
  ThreeVoters cluster({.server = patient_with_links()});
  auto& [world, a, b, c, client] = cluster;
  RawClient& reader = connect_raw(world, b);
  world.network().slow_down(b, kSlowLinkLag);

  std::deque<std::pair<Duration, Zxid>> commits;
  int steps_while_stale = 0;
  overload(cluster, [&] {
    ServerProcess& follower = cluster.b;
    commits.emplace_back(cluster.world.now(), cluster.a.report().applied);
    // The follower's report is from its last turn, which may be one heartbeat ago.
    for (; cluster.world.now() - commits.front().first > kMaxStaleness + 200ms;
         commits.pop_front()) {
      EXPECT_TRUE(!follower.serving() || follower.report().applied >= commits.front().second);
    }
    EXPECT_LT(cluster.a.unsent_bytes(), 256 * kKiB);
    reader.send(Opcode::ping);
    return follower.report().stale && ++steps_while_stale > 10;
  });
  EXPECT_TRUE(reader.disconnected());
  EXPECT_EQ(b.report().mode, Mode::not_serving);
  EXPECT_EQ(b.report().leader, a.id());
  EXPECT_GT(b.report().lag_ms, 3000);
  for (const server::PeerReport& peer : a.replica().peers()) {
    EXPECT_EQ(peer.lag_time > 3s, peer.id == b.id());
  }

  world.await("the follower to serve", [&] { return cluster.b.serving(); });
  world.heal();
  world.await_convergence();
  connect_raw(world, b);
  EXPECT_EQ(b.times_logged("this server is stale"), 1);
  EXPECT_EQ(b.times_logged("serves clients again"), 1);
  EXPECT_EQ(b.times_logged("following server"), 1);
}

TEST(SlowLink, InReadOnlyModeAStaleFollowerServesOnlyClientsThatAcceptOldData) {
  server::Options options = patient_with_links();
  options.read_only_mode = true;
  ThreeVoters cluster({.server = options});
  auto& [world, a, b, c, client] = cluster;
  world.network().slow_down(b, kSlowLinkLag);
  overload(cluster, [&] { return cluster.b.report().mode == Mode::read_only; });
  ClientProcess& reader = world.add_client({&b}, {.allow_read_only = true});
  const RawClient& ordinary = world.add_raw_client(b);
  world.await("a read-only session",
              [&] { return reader.session().state == client::State::read_only; });
  EXPECT_TRUE(ordinary.disconnected());
  world.heal();
  world.await("a session with a quorum", [&] { return reader.connected(); });
}

TEST(Staleness, AServerThatWakesFromALongFreezeAnswersNothingFromItsOldData) {
  for (const bool leads : {false, true}) {
    ThreeVoters cluster({.server = {.min_session_timeout = 40s}});
    auto& [world, a, b, c, client] = cluster;
    ServerProcess& frozen = leads ? a : b;
    RawClient& reader = connect_raw(world, frozen);
    frozen.pause();
    append(world, world.connect({&c}), "/new", 1);
    world.run_for(frozen.options().max_staleness);
    reader.send(Opcode::exists, encode(Bytes{"/new"}, false));
    world.run_for(10ms);
    frozen.resume();
    world.await_convergence();
    EXPECT_EQ(reader.last_reply_code(), std::nullopt);
    EXPECT_TRUE(reader.disconnected());
  }
}

TEST(Staleness, PingsOfShortSessionsDoNotWaitForTheLeader) {
  ThreeVoters cluster({.server = {.min_session_timeout = 2s}});
  auto& [world, a, b, c, client] = cluster;
  for (int step = 0; step < 12; ++step) {
    RawClient& raw = connect_raw(world, b);
    a.pause();
    raw.send(Opcode::ping);
    world.run_for(20ms);
    EXPECT_EQ(raw.reply_code(protocol::kPingXid), protocol::Error::ok);
    a.resume();
    world.run_for(100ms);
  }
}

TEST(Staleness, AStandaloneServerIsNeverStale) {
  World world({.voters = 1, .server = {.min_session_timeout = 40s}});
  ServerProcess& server = world.await_leader();
  RawClient& reader = connect_raw(world, server);
  server.pause();
  world.run_for(2 * server.options().max_staleness);
  reader.send(Opcode::exists, encode(Bytes{"/"}, false));
  server.resume();
  world.run_for(1s);
  EXPECT_EQ(reader.last_reply_code(), protocol::Error::ok);
}

TEST(Staleness, NoSessionExpiresWhileTheLeaderIsStale) {
  ThreeVoters cluster({.server = {.disk_stall_limit = 60s, .max_staleness = 2s}});
  auto& [world, a, b, c, client] = cluster;
  ClientProcess& owner = world.connect({&b}, {.session_timeout = 6s});
  const SessionId session = owner.session().id;
  b.stall_disks(true);
  c.stall_disks(true);
  client.submit(op::Create{"/stuck"});
  world.run_for(20s);
  EXPECT_TRUE(a.report().stale && b.report().stale && c.report().stale);
  b.stall_disks(false);
  c.stall_disks(false);
  world.await_convergence();
  EXPECT_TRUE(a.replica().has_session(session));
  EXPECT_EQ(world.checker().leader_changes(), 0);
}

}  // namespace
}  // namespace covey::sim
