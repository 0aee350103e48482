// The reply to a heartbeat promises that the session lives for its timeout from the sending.

#include <cstdint>

#include "core/protocol/handshake.hpp"
#include "tests/sim/scenarios/scenario.hpp"
#include "tests/sim/world/frame_client.hpp"

namespace covey::sim {
namespace {

// Uses Covey's extensions, and sends a heartbeat only when it is told to.
class HeartbeatClient final : public FrameClient {
 public:
  static constexpr std::int32_t kTimeoutMs = 4000;

  HeartbeatClient(World& world, ServerProcess& server)
      : FrameClient("heartbeats", world.network(), server) {
    protocol::write_frame(
        output(), protocol::ConnectRequest{.timeout_ms = kTimeoutMs,
                                           .read_only = false,
                                           .extension_version = protocol::kExtensionVersion});
    world.await("a session", [this] { return frames_ > 0; });
  }

  void send_heartbeat() {
    Writer(output()).write_frame(
        protocol::RequestHeader{protocol::kPingXid, protocol::Opcode::ping},
        protocol::Heartbeat{1});
    wake();
  }
  [[nodiscard]] bool has_reply() const { return frames_ > 1; }

 private:
  void receive(BytesView /*frame*/) override { ++frames_; }

  int frames_ = 0;
};

// The follower is stale when it rejoins. So it gets a read index before it serves its clients.
TEST(Heartbeat, WhoseRenewalWasLostIsAnsweredOnlyAfterAnotherRenewal) {
  ThreeVoters cluster({.server = {.leaderless_grace = 5s, .max_staleness = 1s}});
  World& world = cluster.world;
  HeartbeatClient client(world, cluster.b);
  world.run_for(1s);

  world.isolate(cluster.b);
  client.send_heartbeat();
  const Duration promised_until = world.now() + Milliseconds{HeartbeatClient::kTimeoutMs};
  world.run_for(1200ms);
  ASSERT_FALSE(client.has_reply());
  world.heal();
  world.await("the reply", [&] { return client.has_reply(); });

  cluster.b.kill();
  world.run_for(promised_until - world.now());
  EXPECT_EQ(cluster.a.replica().metrics().expired_sessions, 0U);
  EXPECT_EQ(world.checker().leader_changes(), 0U);
}

}  // namespace
}  // namespace covey::sim
