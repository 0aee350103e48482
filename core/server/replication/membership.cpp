#include "core/server/replication/membership.hpp"

#include <utility>

#include "core/tree/reconfig.hpp"

namespace covey::server {

protocol::Ensemble members_in_force(const tree::State& state, const Options& options) {
  protocol::Ensemble stored = tree::ensemble_in(state.tree());
  return options.policy.reconfig && !stored.members.empty() ? stored : options.ensemble;
}

zab::VoterConfig voter_config_of(const tree::State& state, const Options& options) {
  std::vector<ServerId> voters = tree::ensemble_in(state.tree()).voters();
  if (voters.empty()) {
    return {.voters = options.voters()};
  }
  return {state.tree().find(protocol::kEnsemblePath)->attributes().mzxid, std::move(voters)};
}

zab::History history_of(const tree::State& state, const Options& options) {
  return {state.cluster().is_recorded() ? state.cluster().epochs : EpochHistory(state.applied()),
          voter_config_of(state, options)};
}

}  // namespace covey::server
