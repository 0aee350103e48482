#include "core/client/server_connection.hpp"

#include <algorithm>

namespace covey::client {

Instant ServerConnection::next_turn() const {
  if (phase() == Phase::idle) {
    return hosts_.next_dial();
  }
  return is_open() ? probe_.next_turn() : attempt_deadline();
}

void ServerConnection::advance(Instant now, Milliseconds session_timeout) {
  if (now < next_turn() || (phase() != Phase::idle && !is_open())) {
    return;
  }
  const Duration timeout = std::clamp(session_timeout / 4, Milliseconds{500}, Milliseconds{5000});
  last_id_ = successor(last_id_);
  if (is_open()) {
    probe_.advance(now, last_id_, timeout);
    return;
  }
  socket_.id = last_id_;
  socket_.phase = Phase::dialling;
  socket_.attempt_deadline = now + timeout;
  effects_.dial = Dial{socket_.id, options_.servers[hosts_.server()], hosts_.server()};
}

void ServerConnection::begin_handshake() {
  hosts_.set_dial_status({});
  socket_.phase = Phase::handshaking;
}

void ServerConnection::open() {
  socket_.phase = Phase::open;
  socket_.attempt_deadline = kNever;
}

void ServerConnection::close() {
  if (socket_.id != ConnectionId{}) {
    effects_.close = socket_.id;
  }
  socket_ = {};
  probe_.stop();
}

bool ServerConnection::sent(std::size_t bytes) {
  socket_.output.consume(bytes);
  return socket_.has_backlog && socket_.output.empty();
}

}  // namespace covey::client
