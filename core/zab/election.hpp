#pragma once

// The election only finds a leader that is likely to succeed. Safety comes from the promises that
// this leader then collects (leading.hpp), so stale statuses cost time and nothing else.

#include <functional>
#include <optional>
#include <string>

#include "core/zab/member.hpp"

namespace covey::zab {

// Whether a voter's promise may count for this candidate. Blank members back only each other,
// and a rebuilding member, which may have forgotten a promise or a write, backs only a forced one.
bool can_back(const Profile& voter, const Profile& candidate);
// Whether it may still help this leader to establish this epoch.
bool can_promise(const Profile& voter, Epoch epoch, ServerId leader);
// Founding a cluster takes every voter: a majority could be one wiped member and one unused one.
// So does making an ensemble of a single server.
bool has_enough_backers(const Member& candidate, const std::function<bool(ServerId peer)>& backs);
// Both have data, and from different clusters or seeds.
bool is_foreign(const Profile& one, const Profile& other);

// What a member without a leader makes of its peers' statuses. Observers vote too, because only the
// candidate is sure to know who the voters are.
class Election {
 public:
  Election(const Member& member, const Peers& peers, ServerId own_heir = kNoServer)
      : member_(member),
        id_(member.config().id),
        self_(member.profile()),
        peers_(peers),
        own_heir_(own_heir) {}

  // A peer that leads, or else one that campaigns and can be backed.
  [[nodiscard]] std::optional<ServerId> leader_to_join() const;
  [[nodiscard]] bool is_electable() const { return has_backers(std::nullopt); }
  // The heir of a leader that has just resigned, or else the electable member with the best
  // history; kNoServer if there is none.
  [[nodiscard]] ServerId vote() const;
  [[nodiscard]] bool is_won() const { return vote() == id_ && has_backers(id_); }
  [[nodiscard]] Epoch next_epoch() const;
  // For the operator: what is missing for a quorum.
  [[nodiscard]] std::string obstacle() const;

 private:
  [[nodiscard]] ServerId heir() const;
  [[nodiscard]] bool all_are_blank() const;
  // Any one voter can keep a cluster from being founded.
  [[nodiscard]] bool would_back(const Profile& candidate) const;
  [[nodiscard]] bool has_backers(std::optional<ServerId> voting_for) const;

  const Member& member_;
  ServerId id_;
  Profile self_;
  const Peers& peers_;
  ServerId own_heir_;
};

}  // namespace covey::zab
