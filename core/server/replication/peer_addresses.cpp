#include "core/server/replication/peer_addresses.hpp"

#include <algorithm>

#include "core/tree/reconfig.hpp"

namespace covey::server {

std::map<ServerId, PeerAddresses> addresses_of_peers(const Context& context,
                                                     const zab::History& history) {
  std::map<ServerId, PeerAddresses> peers;
  const auto learn = [&peers](const std::vector<protocol::Member>& members, bool are_members) {
    for (const protocol::Member& member : members) {
      PeerAddresses& peer = peers[member.id];
      if (std::ranges::count(peer.endpoints, member.quorum) == 0) {
        peer.endpoints.push_back(member.quorum);
      }
      peer.is_member = are_members;
    }
  };
  const Options& options = context.options;
  std::vector<protocol::Member> stored = tree::ensemble_in(context.state->tree()).members;
  const bool follows_stored = options.policy.reconfig && !stored.empty();
  learn(options.ensemble.members, !follows_stored);
  if (follows_stored) {
    learn(context.state->cluster().former_members, false);
  } else {
    std::erase_if(stored,
                  [&](const auto& one) { return options.ensemble.find(one.id) == nullptr; });
  }
  learn(stored, true);
  // Voters that are only proposed may need each other to elect the leader that commits them.
  for (const storage::LogEntry* entry = history.entry_after(history.delivered());
       entry != nullptr && options.policy.reconfig; entry = history.entry_after(entry->last())) {
    if (!entry->new_voters().empty()) {
      learn(tree::ensemble_set_by(entry->payload()).members, true);
    }
  }
  peers.erase(options.id);
  return peers;
}

}  // namespace covey::server
