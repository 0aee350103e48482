#include "core/server/replication/membership.hpp"

#include <algorithm>
#include <utility>

#include "core/protocol/host.hpp"
#include "core/tree/reconfig.hpp"

namespace covey::server {

using protocol::Ensemble;
using protocol::Member;

Ensemble Membership::in_force(const tree::State& state) const {
  const Ensemble stored = tree::ensemble_in(state.tree());
  return is_in_force(stored) ? stored : configured_;
}

zab::VoterConfig Membership::voter_config(const tree::State& state) const {
  std::vector<ServerId> voters = tree::ensemble_in(state.tree()).voters();
  if (voters.empty()) {
    return {.voters = options_.voters()};
  }
  return {state.tree().find(protocol::kEnsemblePath)->attributes().mzxid, std::move(voters)};
}

zab::History Membership::empty_history(const tree::State& state) const {
  return {state.cluster().is_recorded() ? state.cluster().epochs : EpochHistory(state.applied()),
          voter_config(state)};
}

bool Membership::conflicts_with(const zab::History& history) const {
  return options_.is_standalone() ||
         (!options_.policy.reconfig && history.joint_config().back().voters != options_.voters());
}

std::map<ServerId, PeerAddresses> Membership::peers(const tree::State& state,
                                                    const zab::History& history) const {
  std::map<ServerId, PeerAddresses> peers;
  const auto add = [&peers](const std::vector<Member>& members, bool are_members) {
    for (const Member& member : members) {
      PeerAddresses& peer = peers[member.id];
      if (std::ranges::count(peer.endpoints, member.quorum) == 0) {
        peer.endpoints.push_back(member.quorum);
      }
      peer.is_member = are_members;
    }
  };
  Ensemble stored = tree::ensemble_in(state.tree());
  add(configured_.members, !is_in_force(stored));
  if (is_in_force(stored)) {
    add(state.cluster().former_members, false);
  } else {
    std::erase_if(stored.members,
                  [this](const Member& member) { return configured_.find(member.id) == nullptr; });
  }
  add(stored.members, true);
  // Voters that are only proposed may need each other to elect the leader that commits them.
  for (const storage::LogEntry* entry = history.entry_after(history.delivered());
       entry != nullptr && options_.policy.reconfig; entry = history.entry_after(entry->last())) {
    if (!entry->new_voters().empty()) {
      add(tree::ensemble_set_by(entry->payload()).members, true);
    }
  }
  peers.erase(options_.id);
  return peers;
}

std::optional<Ensemble> Membership::list_to_store(const tree::State& state) const {
  const Ensemble stored = tree::ensemble_in(state.tree());
  const bool is_stale =
      stored.members.empty() || (!is_in_force(stored) && stored.voters() == options_.voters() &&
                                 to_string(Ensemble{stored.members}) != to_string(configured_));
  return is_stale && !options_.is_standalone() ? std::optional(configured_) : std::nullopt;
}

std::optional<Ensemble> Membership::with_own_addresses(const tree::State& state,
                                                       const std::string& host_by_peers) const {
  Ensemble ensemble = tree::ensemble_in(state.tree());
  const Member* configured = options_.ensemble.find(options_.id);
  const Member* stored = ensemble.find(options_.id);
  if (!is_in_force(ensemble) || configured == nullptr || stored == nullptr) {
    return std::nullopt;
  }
  Member own = *configured;
  own.observer = stored->observer;
  own.client = own.client ? own.client : stored->client;
  if (protocol::is_wildcard(own.quorum.host)) {
    own.quorum.host = host_by_peers.empty() ? stored->quorum.host : host_by_peers;
  }
  if (to_string(own) == to_string(*stored)) {
    return std::nullopt;
  }
  ensemble.put(std::move(own));
  return ensemble;
}

void Membership::learn_own_host(BytesView host_by_peer) {
  const auto host = protocol::parse_host(host_by_peer);
  for (Member& member : configured_.members) {
    if (member.id == options_.id && protocol::is_wildcard(member.quorum.host) && host) {
      member.quorum.host = *host;
    }
  }
}

}  // namespace covey::server
