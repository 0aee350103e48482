#pragma once

// The election only finds a leader that is likely to succeed. Safety comes from the promises that
// this leader then collects (leading.hpp), so stale statuses cost time and nothing else.

#include <functional>
#include <optional>
#include <string>

#include "core/zab/local_state.hpp"

namespace covey::zab {

// Whether a voter's promise may count for this candidate. Blank members back only each other,
// and a rebuilding member, which may have forgotten a promise or a write, backs only a forced one.
bool can_vote_for(const DurableState& voter, const DurableState& candidate);
// Whether it may still help this leader to establish this epoch.
bool can_accept_epoch(const DurableState& voter, Epoch epoch, ServerId leader);
// Founding a cluster takes every voter: a majority could be one wiped member and one unused one.
// So does making an ensemble of a single server.
bool has_enough_votes(const LocalState& candidate, const std::function<bool(ServerId peer)>& backs);
// Both have data, and from different clusters or seeds.
bool is_foreign(const DurableState& one, const DurableState& other);

// What a member without a leader makes of its peers' statuses. Observers vote too, because only the
// candidate is sure to know who the voters are.
class Election {
 public:
  Election(const LocalState& member, const PeerStatuses& peers, ServerId own_transferee = kNoServer)
      : local_(member),
        id_(member.options().id),
        self_(member.state()),
        peers_(peers),
        own_transferee_(own_transferee) {}

  // A peer that leads, or else one that campaigns and can be backed.
  [[nodiscard]] std::optional<ServerId> leader_to_join() const;
  [[nodiscard]] bool is_electable() const { return has_votes(std::nullopt); }
  // The heir of a leader that has just resigned, or else the electable member with the best
  // history; kNoServer if there is none.
  [[nodiscard]] ServerId vote() const;
  [[nodiscard]] bool is_won() const { return vote() == id_ && has_votes(id_); }
  [[nodiscard]] Epoch next_epoch() const;
  // For the operator: what is missing for a quorum.
  [[nodiscard]] std::string no_leader_reason() const;

 private:
  [[nodiscard]] ServerId transferee() const;
  [[nodiscard]] bool all_are_uninitialized() const;
  // Any one voter can keep a cluster from being founded.
  [[nodiscard]] bool would_vote_for(const DurableState& candidate) const;
  [[nodiscard]] bool has_votes(std::optional<ServerId> voting_for) const;

  const LocalState& local_;
  ServerId id_;
  DurableState self_;
  const PeerStatuses& peers_;
  ServerId own_transferee_;
};

}  // namespace covey::zab
