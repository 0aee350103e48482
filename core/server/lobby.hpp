#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "core/server/pipeline.hpp"
#include "core/wire/handshake.hpp"

namespace covey::server {

// Client connections that have no session yet: they are about to send a handshake or a four-letter
// word, or wait for the transaction that admits them.
class Lobby {
 public:
  struct Guest {
    Socket& socket;
    std::string address;
    Instant deadline;
    wire::Stream input;
    std::optional<tree::Ticket> ticket;  // Once its handshake has arrived. That stays in the input.
    bool asked_word = false;
  };

  // `on_leave` hears of each guest that goes without a session.
  Lobby(Desk& desk, std::function<void(const std::string& address)> on_leave);

  [[nodiscard]] bool has(ConnectionId id) const { return guests_.contains(id); }
  [[nodiscard]] bool wants_input(ConnectionId id) const;

  void enter(Socket& socket, std::string address);
  // Without a leader, a handshake waits for one only if it `may_wait`.
  void receive(ConnectionId id, BytesView bytes, bool may_wait);
  void input_ended(ConnectionId id);
  void answer(ConnectionId id, BytesView text);
  void dismiss(ConnectionId id);

  // If the handshake was ours, answers it and hands over its guest.
  std::optional<Guest> admit(const tree::Admission& admission);
  void reject(const tree::Rejection& rejection);

  void resubmit();
  void dismiss_handshakes();
  void end_turn();

 private:
  void submit(Guest& guest);
  void respond(Guest& guest, wire::ConnectResponse response, wire::Refusal refusal);

  Desk& desk_;
  std::function<void(const std::string&)> on_leave_;
  std::map<ConnectionId, Guest> guests_;  // In order of arrival, and so of deadline.
  std::map<tree::Ticket, ConnectionId> tickets_;
};

}  // namespace covey::server
