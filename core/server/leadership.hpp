#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <map>
#include <queue>
#include <utility>
#include <vector>

#include "core/server/context.hpp"
#include "core/server/peer_links.hpp"
#include "core/server/uplink.hpp"
#include "core/tree/sequencer.hpp"
#include "core/zab/node.hpp"

namespace covey::server {

// What only the leader does, for one epoch: it decides requests, expires sessions and removes
// spent nodes. It starts by giving every session its whole timeout afresh.
class Leadership {
 public:
  Leadership(Context& context, zab::Node& node, const PeerLinks& links, Epoch epoch);

  void begin_turn();
  void decide(BytesView requests);
  // Expires and reaps whatever is due. Call it once a turn, after all input.
  void keep_house();
  void propose();
  void applied();

  [[nodiscard]] Instant next_deadline() const;
  [[nodiscard]] const ProposalSizes& proposal_sizes() const { return sizes_; }

 private:
  struct Lease {
    Milliseconds timeout;
    Instant deadline;
  };
  using Check = std::pair<Instant, SessionId>;

  void handle(const tree::WriteRequest& request);
  void handle(const tree::SessionRequest& request);
  void handle(const Renewal& renewal);
  void handle(const ExpiryRequest& request);
  void handle(const HandoverRequest& request);
  void handle(const wire::ReconfigRequest& request);
  void handle(const FeatureLevelRequest& request);
  void raise_feature_level(const std::vector<ServerId>& needed);
  void release_held_writes(SessionId session);
  void publish_ensemble();
  void grant(SessionId session, Milliseconds timeout);
  void renew(SessionId session);
  void expire_sessions();
  void reap_nodes();
  void propose_if_full();

  Context& context_;
  zab::Node& node_;
  const PeerLinks& links_;
  tree::Sequencer sequencer_;
  boost::unordered_flat_map<SessionId, Lease> leases_;
  // One for each lease, at or before its deadline, so that a renewal need not reorder anything.
  std::priority_queue<Check, std::vector<Check>, std::greater<>> checks_;
  std::vector<SessionId> just_renewed_;
  // By session: an encoded write that waits for tree::kLostSessions, and all those behind it.
  std::map<SessionId, Bytes> held_writes_;
  Instant next_reaping_;
  std::vector<Bytes> spent_;
  ProposalSizes sizes_;
};

}  // namespace covey::server
