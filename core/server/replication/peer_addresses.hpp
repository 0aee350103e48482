#pragma once

#include <map>
#include <vector>

#include "core/server/context.hpp"
#include "core/zab/history.hpp"

namespace covey::server {

struct PeerAddresses {
  // To be tried in turn: zoo.cfg's, and the one in the replicated state. Either may be out of date.
  std::vector<Endpoint> endpoints;
  bool is_member = true;
};

// Every other server that this one dials. With reconfig that includes former members: they are a
// way back to the cluster, and must hear of it before they found another.
std::map<ServerId, PeerAddresses> addresses_of_peers(const Context& context,
                                                     const zab::History& history);

}  // namespace covey::server
