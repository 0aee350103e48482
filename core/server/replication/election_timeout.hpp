#pragma once

#include <cstdint>
#include <map>

#include "core/server/context.hpp"
#include "core/server/replication/peer_protocol.hpp"
#include "core/zab/quorum_peer.hpp"

namespace covey::server {

// How long a peer may be silent. This is Options::election_timeout, unless that has proved too
// short several times. A timeout was too short if it cost this server its leader or its leadership,
// and the same process of the silent peer was back soon after. A peer that really failed therefore
// never slows the next failover.
class ElectionTimeout {
 public:
  ElectionTimeout(const Context& context, const zab::QuorumPeer& zab)
      : context_(context), zab_(zab) {}

  [[nodiscard]] Duration value() const;

  // Call this with the peer's last Hello, before its link is closed for silence.
  void suspect(const Hello& peer);
  void link_up(const Hello& peer);
  // Shortens the timeout again while a leader lasts.
  void end_turn();

 private:
  struct Suspicion {
    std::int64_t incarnation;
    zab::ServingPeriod period;
    Instant since;
  };

  void set_false_suspicions(int count, std::string_view reason);

  const Context& context_;
  const zab::QuorumPeer& zab_;
  std::map<ServerId, Suspicion> suspicions_;
  int false_suspicions_ = 0;
  Instant stable_since_;
};

}  // namespace covey::server
