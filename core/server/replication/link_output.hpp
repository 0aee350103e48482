#pragma once

#include <cstddef>

#include "core/base/codec.hpp"
#include "core/server/replication/peer_protocol.hpp"
#include "core/server/sockets.hpp"

namespace covey::server {

// The sending side of a link to a peer. Frames are never reordered. Instead, the senders of log
// entries, snapshots and writes ask has_room() first, so other frames find little ahead of them.
//
// The link has room while its unsent output is below a window. The window is what the socket has
// taken in about the last 100 ms, so it limits the delay on a slow link and not the speed of a fast
// one.
class LinkOutput {
 public:
  LinkOutput(Context& context, Sockets& sockets, Socket& socket)
      : context_(context), sockets_(sockets), socket_(socket) {}

  template <typename... Values>
  void write_frame(const Values&... values) {
    const std::size_t before = socket_.output.size();
    Writer(sockets_.output(socket_)).write_frame(values...);
    context_.charge(cost::of_bytes(socket_.output.size() - before));
  }
  // Sends the message as Fragments, which later frames may pass. Call it only if has_room().
  void write_in_fragments(const zab::Message& message);

  [[nodiscard]] std::size_t window() const;
  // After a result of false, sent() asks for a turn when there is room again.
  [[nodiscard]] bool has_room();
  // Call this when the socket has taken some output. Returns true if a turn is then due.
  [[nodiscard]] bool sent(std::size_t bytes);

  void begin_turn();
  void end_turn();

 private:
  [[nodiscard]] bool is_below_window() const { return socket_.output.size() < window(); }

  Context& context_;
  Sockets& sockets_;
  Socket& socket_;
  ByteQueue unsent_fragments_;
  Instant interval_ends_ = Instant::min();
  std::size_t sent_in_interval_ = 0;
  std::size_t sent_in_last_interval_ = 0;
  bool awaits_room_ = false;
};

}  // namespace covey::server
