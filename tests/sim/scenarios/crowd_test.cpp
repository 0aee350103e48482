// Many clients act at once. No turn grows with their number, and no healthy one is closed.

#include <deque>
#include <map>
#include <string>

#include "core/protocol/handshake.hpp"
#include "core/server/replication/leader_forwarder.hpp"
#include "tests/sim/scenarios/scenario.hpp"
#include "tests/sim/world/frame_client.hpp"

namespace covey::sim {
namespace {

using protocol::Opcode;

// Speaks ZooKeeper's protocol, sends only what it is told to, and counts the frames of each xid.
class CrowdClient final : public FrameClient {
 public:
  CrowdClient(World& world, ServerProcess& server, std::int32_t timeout_ms = 4000)
      : FrameClient("crowd", world.network(), server) {
    protocol::write_frame(output(), protocol::ConnectRequest{.timeout_ms = timeout_ms});
    world.await("a session", [this] { return has_session_; });
  }

  void send(int times, Opcode opcode, const auto&... body) {
    for (; times > 0; --times) {
      Writer(output()).write_frame(protocol::RequestHeader{1, opcode}, body...);
    }
    wake();
  }
  int replies() { return frames_[1]; }
  int events() { return frames_[protocol::kEventXid]; }
  int ping_replies() { return frames_[protocol::kPingXid]; }

 private:
  void receive(BytesView frame) override {
    if (std::exchange(has_session_, true)) {
      ++frames_[Reader(frame).read<protocol::ReplyHeader>().xid];
    }
  }

  bool has_session_ = false;
  std::map<std::int32_t, int> frames_;
};

struct Crowd : testing::Test {
  static constexpr Duration kSlice{20};
  static constexpr int kClients = 50;

  Crowd() {
    for (int number = 0; number < kClients; ++number) {
      clients.emplace_back(world, server);
    }
  }
  void await_all(const auto& condition) {
    world.await("the crowd", [&] { return std::ranges::all_of(clients, condition); });
  }

  World world{
      {.voters = 1,
       .server = {.disk_stall_limit = 60s, .max_connections_per_address = 0, .slice_work = kSlice},
       .max_slowness = 1}};
  ServerProcess& server = world.await_leader();
  ClientProcess& owner = world.connect({}, {.session_timeout = 40s});
  std::deque<CrowdClient> clients;
};

TEST_F(Crowd, GetsAllTheEventsOfALargeTransactionOverManyTurns) {
  constexpr int kNodes = 200;
  const std::vector<op::Write> creates(
      kNodes, op::Create{"/node", "", protocol::CreateMode::ephemeral_sequential});
  ASSERT_TRUE(world.call(owner, op::Multi{creates}).ok());
  for (CrowdClient& client : clients) {
    client.send(1, Opcode::add_watch, BytesView{"/"}, protocol::AddWatchMode::recursive);
  }
  await_all([](CrowdClient& client) { return client.replies() == 1; });

  server.reset_longest_turn();
  owner.close();
  world.await("an event", [&] { return clients.back().events() > 0; });
  EXPECT_LT(server.longest_turn(), cost::of(kNodes, Work{4000}));
  server.reset_longest_turn();
  clients.front().send(1, Opcode::exists, BytesView{"/"}, false);
  world.await("the reply", [&] { return clients.front().replies() == 2; });
  EXPECT_EQ(clients.front().events(), kNodes);
  await_all([](CrowdClient& client) { return client.events() == kNodes; });
  EXPECT_LT(server.longest_turn(), 4 * kSlice);
}

TEST_F(Crowd, ThatReadsLargeNodesDoesNotDelayASmallRead) {
  constexpr int kReads = 10;
  ASSERT_TRUE(world.call(owner, op::Create{"/large", Bytes(60'000, 'x')}).ok());
  server.slow_processor(100);  // A turn now outlasts the network's delay.
  server.reset_longest_turn();
  for (CrowdClient& client : clients) {
    client.send(kReads, Opcode::get_data, BytesView{"/large"}, false);
  }
  world.run_for(1ms);
  ASSERT_TRUE(world.call(owner, op::GetData{"/"}).ok());
  EXPECT_LT(std::ranges::count_if(clients, &CrowdClient::replies), kClients / 2);

  await_all([](CrowdClient& client) { return client.replies() > 0; });
  EXPECT_TRUE(std::ranges::all_of(clients, [](auto& client) { return client.replies() <= 3; }));
  await_all([](CrowdClient& client) { return client.replies() == kReads; });
  EXPECT_LT(server.longest_turn(), 8 * kSlice);
}

TEST_F(Crowd, RestoresAndLosesItsWatchesInSlices) {
  constexpr std::size_t kWatches = 400;
  std::vector<Bytes> paths;
  paths.reserve(kWatches);
  for (std::size_t number = 0; number < kWatches; ++number) {
    paths.push_back(text("/{}", number));
  }
  const std::vector<Bytes> none;
  server.reset_longest_turn();
  for (CrowdClient& client : clients) {
    client.send(1, Opcode::set_watches, Zxid{}, none, paths, none);
  }
  await_all([](CrowdClient& client) { return client.replies() == 1; });
  EXPECT_EQ(server.report().watches, kClients * kWatches);

  world.await("the sessions to expire", [&] { return server.report().watched_paths == 0; });
  EXPECT_LT(server.longest_turn(), 20 * kSlice);
}

TEST_F(Crowd, AClientThatTheServerKeepsWaitingHearsFromItAndKeepsItsSession) {
  constexpr int kWrites = 6;  // The server admits only some of them.
  CrowdClient& writer = clients.front();
  server.stall_disks(true);
  writer.send(kWrites, Opcode::set_data, BytesView{"/"}, Bytes(1'000'000, 'x'), -1);
  world.run_for(6s);
  EXPECT_GE(writer.ping_replies(), 5);
  EXPECT_EQ(clients.back().ping_replies(), 0);

  server.stall_disks(false);
  world.await("the writes", [&] { return writer.replies() == kWrites; });
  world.run_for(1s);
  EXPECT_TRUE(clients.back().disconnected());
  EXPECT_FALSE(writer.disconnected());
}

TEST_F(Crowd, AClientThatTheServerKeepsWaitingGetsPingRepliesAmongItsOtherReplies) {
  constexpr int kReads = 2000;
  ASSERT_TRUE(world.call(owner, op::Create{"/large", Bytes(10'000, 'x')}).ok());
  CrowdClient& reader = clients.front();
  server.slow_processor(200);
  reader.send(kReads, Opcode::get_data, BytesView{"/large"}, false);
  reader.send(20 * kReads, Opcode::exists, BytesView{"/"}, false);
  world.run_for(1s);
  EXPECT_GT(reader.replies(), 0);
  EXPECT_LT(reader.replies(), kReads);
  EXPECT_EQ(reader.ping_replies(), 2);
}

// Each write is a multi whose events take about a fortieth of the budget.
struct EventFlood : testing::Test {
  static constexpr int kWrites = 100;
  static constexpr int kEventsPerWrite = 40;

  EventFlood() { EXPECT_TRUE(world.call(cluster.client, op::Create{path}).ok()); }
  CrowdClient& add_watcher(ServerProcess& server) {
    CrowdClient& watcher = watchers.emplace_back(world, server, 40'000);
    watcher.send(1, Opcode::add_watch, BytesView{"/"}, protocol::AddWatchMode::recursive);
    world.await("the watch", [&] { return watcher.replies() == 1; });
    return watcher;
  }
  // Returns the longest time that a write took.
  Duration write_all() {
    const std::vector<op::Write> sets(kEventsPerWrite, op::SetData{path, ""});
    Duration longest{};
    for (int write = 0; write < kWrites; ++write) {
      const Duration began = world.now();
      EXPECT_TRUE(world.call(cluster.client, op::Multi{sets}).ok());
      longest = std::max(longest, world.now() - began);
      world.run_for(2ms);
    }
    return longest;
  }
  void expect_no_loss_on(ServerProcess& server) {
    for (int number = 0; number < 20; ++number) {
      add_watcher(server);
    }
    for (const CrowdClient& watcher : watchers) {
      world.network().slow_down(watcher, 10ms);
    }
    EXPECT_GE(write_all(), server::PauseWritesRequest::kPause);
    ASSERT_EQ(server.replica().metrics().refusals.slow_clients, 0);
    for (CrowdClient& watcher : watchers) {
      world.await("the events", [&] { return watcher.events() == kWrites * kEventsPerWrite; });
    }
  }

  const Bytes path = "/" + Bytes(2500, 'x');
  ThreeVoters cluster{{.server = {.max_buffered_bytes = 4 * kMiB}, .max_slowness = 1}};
  World& world = cluster.world;
  std::deque<CrowdClient> watchers;
};

TEST_F(EventFlood, OnTheLeaderMakesTheWritersWait) {
  expect_no_loss_on(cluster.a);
}

TEST_F(EventFlood, OnAFollowerMakesTheLeadersWritersWait) {
  expect_no_loss_on(cluster.b);
}

TEST_F(EventFlood, ASlowReaderIsClosedAndDelaysNoWrite) {
  CrowdClient& quick = add_watcher(cluster.b);
  CrowdClient& slow = add_watcher(cluster.b);
  world.network().slow_down(slow, 200ms);
  EXPECT_LT(write_all(), server::PauseWritesRequest::kPause / 2);
  EXPECT_EQ(cluster.b.replica().metrics().refusals.slow_clients, 1);
  world.await("the events", [&] { return quick.events() == kWrites * kEventsPerWrite; });
}

TEST(StockPing, WaitsForTheLeaderOnAServerThatIsBehindByAThirdOfTheSessionTimeout) {
  ThreeVoters cluster({.server = {.election_timeout = 3s}});
  World& world = cluster.world;
  CrowdClient client(world, cluster.b);
  world.network().block(cluster.a, cluster.b);
  world.run_for(1500ms);
  client.send(1, Opcode::ping);
  world.run_for(200ms);
  EXPECT_EQ(client.ping_replies(), 0);

  world.heal();
  world.await("the reply", [&] { return client.ping_replies() == 1; });
  EXPECT_FALSE(client.disconnected());
}

}  // namespace
}  // namespace covey::sim
