#pragma once

#include <deque>

#include "tests/sim/workloads/workload.hpp"
#include "tests/sim/world/frame_client.hpp"

namespace covey::sim {

// A stock client of one server, which pings and reads at a steady pace. Whatever the faults, its
// reads must be recent, and its session must exist while it is *live*. It is live if each of its
// pings for the last session timeout was answered promptly, or still can be.
class Bystander final : public FrameClient {
 public:
  static constexpr Milliseconds kSessionTimeout{1000};
  static constexpr Duration kPingInterval = kSessionTimeout / 10;
  static constexpr Duration kPromptly = kSessionTimeout / 5;

  Bystander(WorkloadContext& context, ServerProcess& server);

  // Call this once in each kPingInterval. Returns false once the bystander has left.
  bool ping();

 private:
  void receive(BytesView frame) override;
  [[nodiscard]] bool is_live() const;
  void check_session();

  World& world_;
  const ServerProcess& server_;
  std::uint64_t& times_live_;
  SessionId session_{};
  Zxid session_seen_at_{};
  // When each unanswered ping and read was sent. The handshake counts as the first ping.
  std::deque<Duration> pings_;
  std::deque<Duration> reads_;
  Duration live_from_{};
};

}  // namespace covey::sim
