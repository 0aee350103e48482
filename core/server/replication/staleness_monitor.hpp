#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "core/server/context.hpp"
#include "core/server/replication/leader_forwarder.hpp"
#include "core/zab/quorum_peer.hpp"

namespace covey::server {

// Keeps Context::staleness, and says when this server's data is too old to serve. It asks for a
// read index at intervals. Once one is reached, the server has applied every write that was
// committed before it asked.
//
// All times here are on the driver's clock, because data also ages while the process is frozen.
class StalenessMonitor {
 public:
  StalenessMonitor(Context& context, const zab::QuorumPeer& zab, LeaderForwarder& forwarder)
      : context_(context), zab_(zab), forwarder_(forwarder) {}

  void begin_turn(Instant now);
  // Call this after Zab has advanced. It may give the forwarder a read index to request.
  void advance();

  // A server is stale beyond Options::max_staleness, and until it is back within half of that.
  [[nodiscard]] bool is_stale() const { return is_stale_; }
  // Returns how long a read index takes at present. Unlike the staleness, it is near zero while all
  // is well.
  [[nodiscard]] Duration lag() const;

 private:
  struct Probe {
    std::uint64_t read_index;
    Instant sent;
  };

  void update_staleness();
  [[nodiscard]] Duration probe_interval() const;
  [[nodiscard]] bool leads_alone() const;

  Context& context_;
  const zab::QuorumPeer& zab_;
  LeaderForwarder& forwarder_;
  Instant now_;
  std::optional<zab::ServingPeriod> period_;
  Epoch accepted_epoch_{};
  Instant accepted_at_;
  std::deque<Probe> probes_;  // These have not been answered yet.
  Instant next_probe_;
  Duration last_probe_took_{};
  // This server has applied every write that was committed before this time.
  std::optional<Instant> current_as_of_;
  bool is_stale_ = true;
  bool has_warned_ = false;
};

}  // namespace covey::server
