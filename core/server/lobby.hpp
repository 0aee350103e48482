#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "core/server/pipeline.hpp"
#include "core/wire/handshake.hpp"
#include "core/wire/orders.hpp"

namespace covey::server {

// Client connections that have no session yet: they are about to send a handshake, a four-letter
// word or an operator's order, or wait for an answer or for the transaction that admits them.
class Lobby {
 public:
  using OnAdmit = std::function<void(Visit)>;
  using OnLeave = std::function<void(const Origin&)>;  // For a guest that goes without a session.

  Lobby(Desk& desk, OnAdmit on_admit, OnLeave on_leave);

  [[nodiscard]] bool has(ConnectionId id) const { return guests_.contains(id); }
  [[nodiscard]] bool wants_input(ConnectionId id) const;

  void enter(Socket& socket, Origin origin);
  void receive(ConnectionId id, BytesView bytes);
  void input_ended(ConnectionId id);
  void tell(ConnectionId id, BytesView bytes);
  void answer(ConnectionId id, BytesView text);
  void dismiss(ConnectionId id);

  // These do nothing unless the handshake was ours.
  void admit(const tree::Admission& admission);
  void reject(const tree::Rejection& rejection);

  void resubmit();
  void dismiss_handshakes();
  void end_turn();
  void report(std::vector<ConnectionReport>& connections) const;

 private:
  struct Guest {
    Socket& socket;
    Origin origin;
    Instant deadline;
    wire::Stream input;
    std::optional<tree::Ticket> ticket;  // Once its handshake has arrived. That stays in the input.
    bool has_asked = false;              // A word or an order, which the driver now has.
    std::optional<Credentials> logins;   // On the operator's channel.
    std::size_t login_count = 0;
  };

  void read_orders(Guest& guest);
  // False if the guest has been turned away.
  bool log_in(Guest& guest, const wire::Login& login);
  void pass_on(Guest& guest, wire::Order order);
  void decline(Guest& guest, wire::Declined::Reason reason, std::string message);

  [[nodiscard]] tree::Admission proposed_for(const Guest& guest, Bytes& password) const;
  // True if the guest has been turned away.
  bool refuse_other_cluster(Guest& guest);
  void refuse(Guest& guest, wire::Refusal refusal);
  void submit(Guest& guest);
  void admit_read_only(Guest& guest);
  void hand_over(Guest& guest, const tree::Admission& admission, tree::SessionTerms terms,
                 bool read_only);
  void respond(Guest& guest, wire::ConnectResponse response, wire::Refusal refusal, bool read_only);

  Desk& desk_;
  OnAdmit on_admit_;
  OnLeave on_leave_;
  std::map<ConnectionId, Guest> guests_;  // In order of arrival, and so of any deadline.
  std::map<tree::Ticket, ConnectionId> tickets_;
  Instant quiet_about_other_clusters_until_ = Instant::min();
};

}  // namespace covey::server
