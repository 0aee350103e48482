#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <functional>
#include <map>
#include <queue>
#include <utility>
#include <vector>

#include "core/server/context.hpp"
#include "core/server/replication/leader_forwarder.hpp"
#include "core/server/replication/peer_links.hpp"
#include "core/tree/sequencer.hpp"
#include "core/zab/quorum_peer.hpp"

namespace covey::server {

// Does the leader's work on top of Zab, for one epoch. It decides requests, expires sessions and
// reaps containers and TTL nodes. It starts by giving every session its whole timeout afresh.
class Leader {
 public:
  Leader(Context& context, zab::QuorumPeer& zab, const PeerLinks& links, Epoch epoch);

  void begin_turn();
  // Turns encoded ForwardedRequests into transactions, which propose() then hands to Zab.
  void handle_requests(BytesView requests);
  // Expires and reaps whatever is due. Call it once a turn, after all input.
  void expire_and_reap();
  void propose();
  // Call this after each log entry is applied.
  void applied();

  [[nodiscard]] Instant next_deadline() const;
  [[nodiscard]] const ProposalSizes& proposal_sizes() const { return sizes_; }

 private:
  struct Lease {
    Milliseconds timeout;
    Instant deadline;
  };
  using ExpiryCheck = std::pair<Instant, SessionId>;

  void submit(const tree::WriteRequest& request);
  void submit(const tree::SessionRequest& request);
  void transfer_leadership(ServerId transferee);
  // Does nothing unless `voters` and `ensemble` are connected, and no peer is too old.
  void raise_feature_level(const std::vector<ServerId>& voters, const protocol::Ensemble& ensemble);
  void release_held_writes(SessionId session);
  void grant(SessionId session, Milliseconds timeout);
  void renew(const std::vector<SessionId>& sessions);
  void expire_sessions();
  void reap_nodes();
  void propose_if_full();

  Context& context_;
  zab::QuorumPeer& zab_;
  const PeerLinks& links_;
  tree::Sequencer sequencer_;
  boost::unordered_flat_map<SessionId, Lease> leases_;
  // Each lease has one entry, at or before its deadline, so a renewal need not reorder the queue.
  std::priority_queue<ExpiryCheck, std::vector<ExpiryCheck>, std::greater<>> expiry_queue_;
  std::vector<SessionId> just_renewed_;
  // For each session, an encoded write that waits for tree::kLostSessions to expire, and all the
  // writes behind it.
  std::map<SessionId, Bytes> held_writes_;
  Instant next_reaping_;
  std::vector<Bytes> reapable_;
  ProposalSizes sizes_;
};

}  // namespace covey::server
