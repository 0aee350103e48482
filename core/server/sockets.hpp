#pragma once

#include <boost/unordered/unordered_map.hpp>
#include <cstddef>
#include <deque>
#include <utility>

#include "core/base/byte_queue.hpp"
#include "core/server/buffer_pool.hpp"
#include "core/server/context.hpp"
#include "core/server/memory_budget.hpp"

namespace covey::server {

struct Socket {
  ConnectionId id;
  ByteQueue output;
  ByteQueue held{0};  // These replies wait for watch events that must be sent first.
  Instant last_sent;
  bool is_peer = false;
  bool listed = false;  // The socket is in this turn's Effects::writable.
  bool closing = false;

  [[nodiscard]] std::size_t unsent_bytes() const { return output.size() + held.size(); }
};

// The open connections of clients and peers alike, and what waits to be sent on each.
class Sockets {
 public:
  explicit Sockets(Context& context)
      : context_(context), replies_(context.options.max_buffered_bytes) {}

  // The reference is valid until close() or close_when_sent() is called for the socket.
  Socket& open(bool is_peer);
  // Append to the result, which is sent after this turn.
  Bytes& output(Socket& socket) {
    if (!socket.listed) {
      socket.listed = true;
      // Peers come first, so that they can work while this server writes to its clients.
      auto& writable = context_.effects.writable;
      writable.insert(socket.is_peer ? writable.begin() : writable.end(), socket.id);
      if (!socket.is_peer) {
        buffers_.lend(socket.output);
      }
    }
    return socket.output.back();
  }

  BufferPool& buffers() { return buffers_; }

  // This budget counts what clients have not read yet, even on connections that are closing.
  [[nodiscard]] const MemoryBudget& replies() const { return replies_; }
  void count_replies(const Socket& socket) {
    replies_.hold(socket.id, socket.unsent_bytes(), context_.now,
                  /*blocked_on_client=*/!socket.output.empty());
  }

  void close(ConnectionId id);
  // Closes the socket once its output has been sent. May be called between turns.
  void close_when_sent(Socket& socket);

  [[nodiscard]] BytesView unsent(ConnectionId id) const;
  // Returns true if that was the last of a closing socket's output, or made room for replies.
  // Every call shows that the other side is reading, even if `bytes` is zero.
  bool sent(ConnectionId id, std::size_t bytes);

  void end_turn();

 private:
  Context& context_;
  MemoryBudget replies_;
  BufferPool buffers_;
  boost::unordered_map<ConnectionId, Socket> sockets_;
  ConnectionId last_id_{};
  std::deque<std::pair<Instant, ConnectionId>> lingering_;
  std::vector<ConnectionId> closing_;  // end_turn() closes these, or lets them linger.
};

}  // namespace covey::server
