#pragma once

#include <cstdint>
#include <functional>
#include <utility>
#include <variant>
#include <vector>

#include "core/protocol/records.hpp"
#include "core/server/context.hpp"
#include "core/server/replication/fair_queue.hpp"
#include "core/tree/request.hpp"
#include "core/zab/quorum_peer.hpp"

namespace covey::server {

class PeerLinks;

// These sessions' clients have been heard from.
struct SessionRenewal {
  std::vector<SessionId> sessions;
};

struct ExpiryRequest {
  SessionId session;
};

struct TransferLeadershipRequest {
  ServerId transferee;
};

// A leader that speaks version 1 of the peer protocol does not know this request.
struct FeatureLevelRequest {};

// The leader decides no write and reaps no node for kPause. The pause ends by itself, so a server
// that fails cannot leave the writes waiting. This request needs feature level 2.
struct PauseWritesRequest {
  static constexpr Duration kPause = Milliseconds{200};
};

// This request needs feature level 2.
struct ForgetHistoryRequest {
  Zxid through;
};

// A zab::ForwardedRequests holds any number of these, one after another.
using ForwardedRequest =
    std::variant<tree::WriteRequest, tree::SessionRequest, SessionRenewal, ExpiryRequest,
                 TransferLeadershipRequest, protocol::ReconfigRequest, FeatureLevelRequest,
                 PauseWritesRequest, ForgetHistoryRequest>;

// Batches this server's requests to the leader, whether that is another server or this one.
//
// Writes wait here while the link to the leader has no room. All other requests, and read indexes,
// are sent at once and in order, so they may pass writes. That is safe: a sync is answered only
// after its connection's earlier writes, and a write that a handshake has passed is fenced.
class LeaderForwarder {
 public:
  using Forward = std::function<void(BytesView requests)>;

  LeaderForwarder(Context& context, zab::QuorumPeer& zab, PeerLinks& links, Forward forward)
      : context_(context), zab_(zab), links_(links), forward_(std::move(forward)) {}

  void submit(const ForwardedRequest& request);
  // Sends a PauseWritesRequest, unless the leader may be too old to know it. Returns whether it
  // did.
  bool pause_writes();
  // The size of the writes that have not been sent yet.
  [[nodiscard]] std::size_t queued_bytes() const { return writes_.size() + backlog_.bytes(); }
  // The renewal is sent soon, and before any read index that is requested later.
  void renew(SessionId session);
  // The round changes whenever the renewals so far have been sent.
  [[nodiscard]] std::uint64_t renewal_round() const { return renewal_round_; }
  // Returns the request's number. confirmed_read_index() reaches it once a quorum has confirmed the
  // leader, and this server has applied all that the leader had proposed when the request arrived
  // there.
  std::uint64_t request_read_index();
  [[nodiscard]] std::uint64_t confirmed_read_index() const { return confirmed_; }
  void set_confirmed_read_index(std::uint64_t number) { confirmed_ = number; }

  // Whether flush() can send requests or a read index. Renewals may wait until next_deadline().
  [[nodiscard]] bool has_urgent() const;
  [[nodiscard]] Instant next_deadline() const { return renewal_due_; }
  void expedite_renewals() { renewal_due_ = renewal_.sessions.empty() ? kNever : context_.now; }
  void flush();
  // Call this when a serving period begins. It drops the requests for the last leader, and repeats
  // an unanswered read index request.
  void restart();

 private:
  [[nodiscard]] bool fits_in_message(std::size_t bytes) const;
  [[nodiscard]] bool has_remote_leader() const;
  [[nodiscard]] bool can_send_writes() const;
  void send_writes();

  Context& context_;
  zab::QuorumPeer& zab_;
  PeerLinks& links_;
  Forward forward_;
  std::vector<Bytes> control_messages_;  // These hold the requests that are not writes.
  Bytes writes_;                         // The next message of writes.
  FairQueue backlog_;                    // The writes that did not fit in that message.
  SessionRenewal renewal_;
  Instant renewal_due_ = kNever;
  std::uint64_t renewal_round_ = 1;
  std::uint64_t requested_ = 0;
  std::uint64_t confirmed_ = 0;
  bool read_index_pending_ = false;
};

}  // namespace covey::server
