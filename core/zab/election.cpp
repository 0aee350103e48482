#include "core/zab/election.hpp"

#include <tuple>

#include "core/base/check.hpp"

namespace covey::zab {

namespace {

// A forced candidate that does not come from `covey recover` is a standalone server that has been
// given other voters.
bool needs_every_voter(const DurableState& candidate) {
  return candidate.is_uninitialized() || (candidate.epochs.forced && !is_recovery(candidate.last));
}

}  // namespace

bool can_vote_for(const DurableState& voter, const DurableState& candidate) {
  if (candidate.epochs.rebuilding || voter.position() > candidate.position()) {
    return false;
  }
  if (candidate.epochs.forced) {
    return true;
  }
  if (voter.epochs.rebuilding) {
    return false;
  }
  return candidate.is_uninitialized() ? voter.epochs.seed == candidate.epochs.seed
                                      : voter.epochs.cluster == candidate.epochs.cluster;
}

bool can_accept_epoch(const DurableState& voter, Epoch epoch, ServerId leader) {
  return epoch > voter.epochs.accepted ||
         (epoch == voter.epochs.accepted && voter.epochs.accepted_leader == leader);
}

bool has_enough_votes(const LocalState& candidate,
                      const std::function<bool(ServerId)>& votes_for_it) {
  const auto agrees = [&](ServerId id) { return id == candidate.options().id || votes_for_it(id); };
  return needs_every_voter(candidate.state()) ? candidate.joint_config().all_agree(agrees)
                                              : candidate.joint_config().reached_by_quorum(agrees);
}

bool is_foreign(const DurableState& one, const DurableState& other) {
  const auto is_settled = [](const DurableState& state) {
    return !state.is_uninitialized() && state.epochs.cluster != ClusterId{};
  };
  const auto has_data = [&](const DurableState& state) {
    return is_settled(state) || state.epochs.seed != 0;
  };
  return (is_settled(one) && is_settled(other) && one.epochs.cluster != other.epochs.cluster) ||
         (has_data(one) && has_data(other) && one.epochs.seed != other.epochs.seed);
}

std::optional<ServerId> Election::leader_to_join() const {
  std::optional<std::tuple<Epoch, bool, ServerId>> best;
  for (const auto& [id, peer] : peers_) {
    const Epoch epoch = peer.state.epochs.accepted;
    const bool leads = peer.role == Role::leading && epoch >= self_.epochs.accepted;
    const bool campaigns = peer.role == Role::campaigning && would_vote_for(peer.state) &&
                           can_accept_epoch(self_, epoch, id);
    if (leads || campaigns) {
      best = std::max(best, std::optional(std::tuple(epoch, leads, id)));
    }
  }
  return best ? std::optional(std::get<ServerId>(*best)) : std::nullopt;
}

ServerId Election::transferee() const {
  ServerId transferee = own_transferee_;
  for (const auto& [id, peer] : peers_) {
    transferee = peer.transferee != kNoServer ? peer.transferee : transferee;
  }
  return transferee == id_ || peers_.contains(transferee) ? transferee : kNoServer;
}

ServerId Election::vote() const {
  if (const ServerId named = transferee(); named != kNoServer) {
    return named;
  }
  auto best = std::pair(self_.position(), is_electable() ? std::optional(id_) : std::nullopt);
  for (const auto& [id, peer] : peers_) {
    if (peer.role == Role::looking && peer.electable && would_vote_for(peer.state)) {
      best = std::max(best, std::pair(peer.state.position(), std::optional(id)));
    }
  }
  return best.second.value_or(kNoServer);
}

bool Election::has_votes(std::optional<ServerId> voting_for) const {
  return local_.joint_config().has_voter(id_) && would_vote_for(self_) &&
         has_enough_votes(local_, [&](ServerId id) {
           const auto peer = peers_.find(id);
           return peer != peers_.end() && peer->second.role == Role::looking &&
                  can_vote_for(peer->second.state, self_) &&
                  (!voting_for || peer->second.vote == voting_for);
         });
}

bool Election::would_vote_for(const DurableState& candidate) const {
  return can_vote_for(self_, candidate) &&
         (!candidate.is_uninitialized() || (all_are_uninitialized() && local_.may_bootstrap()));
}

bool Election::all_are_uninitialized() const {
  return self_.is_uninitialized() && std::ranges::all_of(peers_, [](const auto& peer) {
           return peer.second.state.is_uninitialized();
         });
}

Epoch Election::next_epoch() const {
  Epoch latest = self_.epochs.accepted;
  for (const auto& [id, peer] : peers_) {
    latest = std::max(latest, peer.state.epochs.accepted);
  }
  check(successor(latest) > latest, "epochs never run out");
  return successor(latest);
}

std::string Election::no_leader_reason() const {
  const bool all_uninitialized = all_are_uninitialized();
  if (all_uninitialized && !local_.may_bootstrap()) {
    return local_.options().no_bootstrap_before == kNever
               ? "this server is empty, and bootstrapEnabled=false forbids a new cluster. It waits "
                 "for a leader to send it the data"
               : "this server is empty, and waits to hear whether a cluster exists";
  }
  const bool needs_all =
      all_uninitialized || (!self_.is_uninitialized() && needs_every_voter(self_));
  const std::vector<ServerId>& voters = local_.joint_config().front().voters;
  std::string missing;
  for (const ServerId id : voters) {
    const auto peer = peers_.find(id);
    if (id != id_ && peer == peers_.end()) {
      missing += text("; server {} is not connected", raw(id));
      continue;
    }
    const PeerStatus status = id == id_ ? PeerStatus{self_} : peer->second;
    if (status.role == Role::stalled) {
      missing += text("; server {} {}", raw(id),
                      status.withdrawn ? "takes no part (its log says why)" : "has a stalled disk");
    } else if (!needs_all &&
               (status.state.epochs.rebuilding || status.state.epochs.cluster == ClusterId{})) {
      missing += text("; server {} has lost its data and cannot vote", raw(id));
    } else if (all_uninitialized && status.state.epochs.seed != self_.epochs.seed) {
      missing += text("; only one of servers {} and {} has been given the backup or import",
                      raw(id_), raw(id));
    }
  }
  return needs_all ? text("a new {} forms once all {} voters are present{}",
                          all_uninitialized ? "cluster" : "ensemble", voters.size(), missing)
                   : text("a leader needs {} of the {} voters{}", (voters.size() / 2) + 1,
                          voters.size(), missing);
}

}  // namespace covey::zab
