#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "core/protocol/admin.hpp"
#include "core/protocol/handshake.hpp"
#include "core/server/clients/connection.hpp"

namespace covey::server {

// Client connections that have no session yet: they are about to send a handshake, a four-letter
// word or an operator's order, or wait for an answer or for the transaction that admits them.
class Handshaker {
 public:
  using OnAdmit = std::function<void(CompletedHandshake)>;
  using OnLeave = std::function<void(const Origin&)>;  // For a guest that goes without a session.

  Handshaker(ClientsContext& desk, OnAdmit on_admit, OnLeave on_leave);

  [[nodiscard]] bool has(ConnectionId id) const { return pending_.contains(id); }
  [[nodiscard]] bool wants_input(ConnectionId id) const;

  void enter(Socket& socket, Origin origin);
  void receive(ConnectionId id, BytesView bytes);
  void input_ended(ConnectionId id);
  void send_partial_response(ConnectionId id, BytesView bytes);
  void send_final_response(ConnectionId id, BytesView text);
  void dismiss(ConnectionId id);

  // These do nothing unless the handshake was ours.
  void admit(const tree::OpenSession& open);
  void reject(const tree::RejectSession& rejection);

  void resubmit();
  void dismiss_handshakes();
  void end_turn();
  void report(std::vector<ConnectionReport>& connections) const;

 private:
  struct PendingConnection {
    Socket& socket;
    Origin origin;
    Instant deadline;
    ByteQueue input;
    std::optional<tree::HandshakeId>
        handshake;                      // Once its handshake has arrived. That stays in the input.
    bool has_asked = false;             // A word or an order, which the driver now has.
    std::optional<Credentials> logins;  // On the operator's channel.
    std::size_t login_count = 0;
  };

  void read_orders(PendingConnection& pending);
  // False if the guest has been turned away.
  bool log_in(PendingConnection& pending, const protocol::Login& login);
  void pass_on(PendingConnection& pending, protocol::AdminRequest order);
  void decline(PendingConnection& pending, protocol::AdminError::Reason reason,
               std::string message);

  [[nodiscard]] tree::OpenSession proposed_for(const PendingConnection& pending,
                                               Bytes& password) const;
  // True if the guest has been turned away.
  bool refuse_other_cluster(PendingConnection& pending);
  void refuse(PendingConnection& pending, protocol::SessionRefusal refusal);
  void submit(PendingConnection& pending);
  void admit_read_only(PendingConnection& pending);
  void hand_over(PendingConnection& pending, const tree::OpenSession& open, tree::SessionInfo info,
                 bool read_only);
  void respond(PendingConnection& pending, protocol::ConnectResponse response,
               protocol::SessionRefusal refusal, bool read_only);

  ClientsContext& desk_;
  OnAdmit on_admit_;
  OnLeave on_leave_;
  std::map<ConnectionId, PendingConnection>
      pending_;  // In order of arrival, and so of any deadline.
  std::map<tree::HandshakeId, ConnectionId> handshakes_;
  Instant quiet_about_other_clusters_until_ = Instant::min();
};

}  // namespace covey::server
