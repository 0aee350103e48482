#pragma once

#include "core/server/replication/leader_forwarder.hpp"
#include "core/server/replication/peer_links.hpp"

namespace covey::server {

// With reconfig, asks the leader to bring the addresses in this server's zoo.cfg into force, since
// that is where it listens. It asks only until they have agreed once, and so undoes no later
// reconfig.
class OwnAddressPublisher {
 public:
  OwnAddressPublisher(Context& context, const PeerLinks& links, LeaderForwarder& forwarder);

  // While the server is serving.
  void advance();

 private:
  Context& context_;
  const PeerLinks& links_;
  LeaderForwarder& forwarder_;
  protocol::Ensemble configured_;  // Before any wildcard is replaced.
  Instant next_request_;
  bool has_asked_ = false;
};

}  // namespace covey::server
