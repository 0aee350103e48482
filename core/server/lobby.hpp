#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "core/server/pipeline.hpp"
#include "core/wire/handshake.hpp"

namespace covey::server {

// Client connections that have no session yet: they are about to send a handshake or a four-letter
// word, or wait for the transaction that admits them.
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
    bool asked_word = false;
  };

  [[nodiscard]] tree::Admission proposed_for(const Guest& guest, Bytes& password) const;
  void submit(Guest& guest);
  void admit_read_only(Guest& guest);
  void hand_over(Guest& guest, const tree::Admission& admission, tree::SessionTerms terms,
                 bool read_only);
  void respond(Guest& guest, wire::ConnectResponse response, wire::Refusal refusal, bool read_only);

  Desk& desk_;
  OnAdmit on_admit_;
  OnLeave on_leave_;
  std::map<ConnectionId, Guest> guests_;  // In order of arrival, and so of deadline.
  std::map<tree::Ticket, ConnectionId> tickets_;
};

}  // namespace covey::server
