#include "core/server/membership.hpp"

#include <algorithm>
#include <utility>

#include "core/tree/reconfig.hpp"
#include "core/wire/host.hpp"

namespace covey::server {

wire::Ensemble members_in_force(const tree::State& state, const Options& options) {
  wire::Ensemble stored = tree::ensemble_in(state.tree());
  return options.policy.reconfig && !stored.members.empty() ? stored : options.ensemble;
}

zab::Roll roll_of(const tree::State& state, const Options& options) {
  std::vector<ServerId> voters = tree::ensemble_in(state.tree()).voters();
  if (voters.empty()) {
    return {.voters = options.voters()};
  }
  return {state.tree().find(wire::kEnsemblePath)->attributes().mzxid, std::move(voters)};
}

zab::History history_of(const tree::State& state, const Options& options) {
  return {state.cluster().are_kept() ? state.cluster().epochs : EpochHistory(state.applied()),
          roll_of(state, options)};
}

std::optional<wire::Ensemble> with_addresses_of(wire::Ensemble in_force,
                                                const wire::Member* configured,
                                                const std::string& host_by_peers) {
  const wire::Member* stored = configured != nullptr ? in_force.find(configured->id) : nullptr;
  if (stored == nullptr) {
    return std::nullopt;
  }
  wire::Member own = *configured;
  own.observer = stored->observer;
  own.client = own.client ? own.client : stored->client;
  if (wire::is_wildcard(own.quorum.host)) {
    own.quorum.host = host_by_peers.empty() ? stored->quorum.host : host_by_peers;
  }
  if (to_string(own) == to_string(*stored)) {
    return std::nullopt;
  }
  in_force.put(std::move(own));
  return in_force;
}

}  // namespace covey::server
