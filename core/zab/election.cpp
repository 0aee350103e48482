#include "core/zab/election.hpp"

#include <tuple>

#include "core/base/check.hpp"

namespace covey::zab {

namespace {

bool needs_every_voter(const Profile& candidate) {
  return candidate.is_blank() || (candidate.epochs.forced && !is_recovery(candidate.last));
}

}  // namespace

bool can_back(const Profile& voter, const Profile& candidate) {
  if (candidate.epochs.rebuilding || voter.position() > candidate.position()) {
    return false;
  }
  if (candidate.epochs.forced) {
    return true;
  }
  if (voter.epochs.rebuilding) {
    return false;
  }
  return candidate.is_blank() ? voter.epochs.seed == candidate.epochs.seed
                              : voter.epochs.cluster == candidate.epochs.cluster;
}

bool can_promise(const Profile& voter, Epoch epoch, ServerId leader) {
  return epoch > voter.epochs.accepted ||
         (epoch == voter.epochs.accepted && voter.epochs.promised_to == leader);
}

bool has_enough_backers(const Member& candidate, const std::function<bool(ServerId)>& backs) {
  const auto agrees = [&](ServerId id) { return id == candidate.config().id || backs(id); };
  return needs_every_voter(candidate.profile()) ? candidate.rolls().all_agree(agrees)
                                                : candidate.rolls().reached_by_quorum(agrees);
}

bool is_foreign(const Profile& one, const Profile& other) {
  const auto is_settled = [](const Profile& profile) {
    return !profile.is_blank() && profile.epochs.cluster != ClusterId{};
  };
  const auto has_data = [&](const Profile& profile) {
    return is_settled(profile) || profile.epochs.seed != 0;
  };
  return (is_settled(one) && is_settled(other) && one.epochs.cluster != other.epochs.cluster) ||
         (has_data(one) && has_data(other) && one.epochs.seed != other.epochs.seed);
}

std::optional<ServerId> Election::leader_to_join() const {
  std::optional<std::tuple<Epoch, bool, ServerId>> best;
  for (const auto& [id, peer] : peers_) {
    const Epoch epoch = peer.profile.epochs.accepted;
    const bool leads = peer.activity == Activity::leading && epoch >= self_.epochs.accepted;
    const bool campaigns = peer.activity == Activity::campaigning && would_back(peer.profile) &&
                           can_promise(self_, epoch, id);
    if (leads || campaigns) {
      best = std::max(best, std::optional(std::tuple(epoch, leads, id)));
    }
  }
  return best ? std::optional(std::get<ServerId>(*best)) : std::nullopt;
}

ServerId Election::heir() const {
  ServerId heir = own_heir_;
  for (const auto& [id, peer] : peers_) {
    heir = peer.heir != kNoServer ? peer.heir : heir;
  }
  return heir == id_ || peers_.contains(heir) ? heir : kNoServer;
}

ServerId Election::vote() const {
  if (const ServerId named = heir(); named != kNoServer) {
    return named;
  }
  auto best = std::pair(self_.position(), is_electable() ? std::optional(id_) : std::nullopt);
  for (const auto& [id, peer] : peers_) {
    if (peer.activity == Activity::looking && peer.electable && would_back(peer.profile)) {
      best = std::max(best, std::pair(peer.profile.position(), std::optional(id)));
    }
  }
  return best.second.value_or(kNoServer);
}

bool Election::has_backers(std::optional<ServerId> voting_for) const {
  return member_.rolls().has_voter(id_) && would_back(self_) &&
         has_enough_backers(member_, [&](ServerId id) {
           const auto peer = peers_.find(id);
           return peer != peers_.end() && peer->second.activity == Activity::looking &&
                  can_back(peer->second.profile, self_) &&
                  (!voting_for || peer->second.choice == voting_for);
         });
}

bool Election::would_back(const Profile& candidate) const {
  return can_back(self_, candidate) &&
         (!candidate.is_blank() || (all_are_blank() && member_.may_found()));
}

bool Election::all_are_blank() const {
  return self_.is_blank() && std::ranges::all_of(peers_, [](const auto& peer) {
           return peer.second.profile.is_blank();
         });
}

Epoch Election::next_epoch() const {
  Epoch latest = self_.epochs.accepted;
  for (const auto& [id, peer] : peers_) {
    latest = std::max(latest, peer.profile.epochs.accepted);
  }
  check(successor(latest) > latest, "epochs never run out");
  return successor(latest);
}

std::string Election::obstacle() const {
  const bool all_blank = all_are_blank();
  if (all_blank && !member_.may_found()) {
    return member_.config().no_founding_before == kNever
               ? "this server is empty, and bootstrapEnabled=false forbids a new cluster. It waits "
                 "for a leader to fill it"
               : "this server is empty, and waits to hear whether a cluster exists";
  }
  const bool needs_all = all_blank || (!self_.is_blank() && needs_every_voter(self_));
  const std::vector<ServerId>& voters = member_.rolls().front().voters;
  std::string missing;
  for (const ServerId id : voters) {
    const auto peer = peers_.find(id);
    if (id != id_ && peer == peers_.end()) {
      missing += text("; server {} is not connected", raw(id));
      continue;
    }
    const Status status = id == id_ ? Status{self_} : peer->second;
    if (status.activity == Activity::stalled) {
      missing +=
          text("; server {} {}", raw(id),
               status.withdrawn ? "takes no part, as its log explains" : "has a stalled disk");
    } else if (!needs_all &&
               (status.profile.epochs.rebuilding || status.profile.epochs.cluster == ClusterId{})) {
      missing += text("; server {} has lost its data and cannot vote", raw(id));
    } else if (all_blank && status.profile.epochs.seed != self_.epochs.seed) {
      missing += text("; only one of servers {} and {} has been given the backup or import",
                      raw(id_), raw(id));
    }
  }
  return needs_all ? text("a new {} forms once all {} voters are present{}",
                          all_blank ? "cluster" : "ensemble", voters.size(), missing)
                   : text("a leader needs {} of the {} voters{}", (voters.size() / 2) + 1,
                          voters.size(), missing);
}

}  // namespace covey::zab
