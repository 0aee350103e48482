#include "core/server/sockets.hpp"

namespace covey::server {
namespace {

// A closing connection has this long to read its last reply.
constexpr Milliseconds kLinger{10'000};

}  // namespace

Socket& Sockets::open(bool is_peer) {
  last_id_ = successor(last_id_);
  return sockets_.emplace(last_id_, Socket{.id = last_id_, .is_peer = is_peer}).first->second;
}

void Sockets::close(ConnectionId id) {
  if (sockets_.erase(id) > 0) {
    context_.effects.closed.push_back(id);
    if (replies_.is_full()) {
      context_.wake_by(context_.now);
    }
    replies_.release(id);
  }
}

void Sockets::close_when_sent(Socket& socket) {
  socket.closing = true;
  closing_.push_back(socket.id);
}

BytesView Sockets::unsent(ConnectionId id) const {
  const auto socket = sockets_.find(id);
  return socket == sockets_.end() ? BytesView{} : socket->second.output.unread();
}

bool Sockets::sent(ConnectionId id, std::size_t bytes) {
  const auto found = sockets_.find(id);
  if (found == sockets_.end()) {
    return false;
  }
  Socket& socket = found->second;
  socket.output.consume(bytes);
  socket.last_sent = context_.now;
  if (!socket.is_peer) {
    buffers_.take_back(socket.output);
  }
  const bool was_full = replies_.is_full();
  if (replies_.counts(id)) {
    count_replies(socket);
    replies_.note_progress(id, context_.now);
  }
  if (socket.closing && socket.output.empty()) {
    closing_.push_back(id);
    return true;
  }
  return was_full && !replies_.is_full();
}

void Sockets::end_turn() {
  for (const ConnectionId id : std::exchange(closing_, {})) {
    if (unsent(id).empty()) {
      close(id);
    } else {
      output(sockets_.at(id));
      lingering_.emplace_back(context_.now + kLinger, id);
    }
  }
  for (; !lingering_.empty(); lingering_.pop_front()) {
    const auto [deadline, id] = lingering_.front();
    if (sockets_.contains(id) && context_.now < deadline) {
      context_.wake_by(deadline);
      break;
    }
    close(id);
  }
  for (const ConnectionId id : context_.effects.writable) {
    if (const auto socket = sockets_.find(id); socket != sockets_.end()) {
      socket->second.listed = false;
    }
  }
}

}  // namespace covey::server
