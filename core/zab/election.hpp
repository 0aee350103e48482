#pragma once

// Leader election, the counterpart of ZooKeeper's FastLeaderElection. It only finds a candidate
// that is likely to succeed. Safety comes from the AckEpoch messages that the candidate then
// collects (leader.hpp), so a stale PeerStatus costs only time.

#include <functional>
#include <optional>
#include <string>

#include "core/zab/local_state.hpp"

namespace covey::zab {

// Whether the voter's vote and AckEpoch may count for this candidate. Uninitialized servers vote
// only for each other, or for a forced candidate. A rebuilding server may have forgotten an
// accepted epoch or a write, so it votes only for a forced candidate.
bool can_vote_for(const DurableState& voter, const DurableState& candidate);
// Whether the voter may still accept this epoch from this leader.
bool can_accept_epoch(const DurableState& voter, Epoch epoch, ServerId leader);
// Whether a quorum votes for the candidate. Bootstrapping a cluster needs every voter, because a
// majority could be one wiped server and one unused server. Turning a standalone server into an
// ensemble needs every voter too.
bool has_enough_votes(const LocalState& candidate,
                      const std::function<bool(ServerId)>& votes_for_it);
// Whether both servers have data, and their data comes from different clusters or seeds.
bool is_foreign(const DurableState& one, const DurableState& other);

// Decides what a looking server does, given its peers' statuses. Observers vote too, because only
// the candidate is sure to know who the voters are.
class Election {
 public:
  Election(const LocalState& local, const PeerStatuses& peers, ServerId own_transferee = kNoServer)
      : local_(local),
        id_(local.options().id),
        self_(local.state()),
        peers_(peers),
        own_transferee_(own_transferee) {}

  // Returns a peer that is leading, or else a candidate that this server can vote for.
  [[nodiscard]] std::optional<ServerId> leader_to_join() const;
  // Whether enough looking peers could vote for this server.
  [[nodiscard]] bool is_electable() const { return has_votes(std::nullopt); }
  // Returns the transferee of a leader that has just resigned, or else the electable server with
  // the latest history. Returns kNoServer if there is neither.
  [[nodiscard]] ServerId vote() const;
  [[nodiscard]] bool is_won() const { return vote() == id_ && has_votes(id_); }
  [[nodiscard]] Epoch next_epoch() const;
  // Tells the operator what is missing for a quorum.
  [[nodiscard]] std::string no_leader_reason() const;

 private:
  [[nodiscard]] ServerId transferee() const;
  [[nodiscard]] bool all_are_uninitialized() const;
  // Is stricter than can_vote_for(): any one voter can veto the bootstrap of a cluster.
  [[nodiscard]] bool would_vote_for(const DurableState& candidate) const;
  [[nodiscard]] bool has_votes(std::optional<ServerId> voting_for) const;

  const LocalState& local_;
  ServerId id_;
  DurableState self_;
  const PeerStatuses& peers_;
  ServerId own_transferee_;
};

}  // namespace covey::zab
