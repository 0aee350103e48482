#pragma once

#include <cstddef>
#include <mutex>
#include <span>
#include <string>

#include "core/base/time.hpp"
#include "core/net/stream.hpp"

namespace covey::runtime {

// The stream of one of the replica's connections. It never calls the replica, so any thread may
// read it, write it or send a keepalive on it.
class Channel {
 public:
  struct ReadResult {
    BytesView bytes;
    bool is_drained = true;  // Nothing more can be read until the socket is reported again.
    bool has_ended = false;
    bool must_write = false;  // TLS may have something of its own to send.
    std::string tls_error;    // If this is set, the connection has failed.
  };

  struct WriteResult {
    std::size_t sent = 0;        // This much of the front of the output has left the process.
    bool made_progress = false;  // The socket took something, though perhaps only part of a record.
    bool is_full = false;        // Write again once the socket has room.
    bool has_more = false;       // The limit left some output unwritten.
    bool has_failed = false;
  };

  // The stream is detached from Asio until close().
  Channel(net::Stream stream, bool is_peer);

  [[nodiscard]] int descriptor() const { return descriptor_; }

  ReadResult read(std::span<char> buffer);
  // `output` is all that the replica has for the connection. The caller must pass on the result's
  // `sent` before the next write.
  WriteResult write(BytesView output, std::size_t limit);
  // Whether the other side has taken any bytes since the last call, or since the socket filled. A
  // client that is held up by lost packets also counts, for a while.
  bool is_draining();

  // Sends a peer a keepalive frame, or one more byte of a frame that is half sent. It sends nothing
  // before the first frame.
  void send_keepalive();
  // A muted channel sends no keepalives.
  void set_muted(bool is_muted);

  // No other thread may be using the channel.
  void close(net::asio::io_context& io) &&;

 private:
  // Returns true if nothing is left of what the stream and the keepalives had to send.
  bool flush();
  void track_frames(BytesView output, std::size_t taken);

  std::mutex mutex_;
  net::Stream stream_;
  const int descriptor_ = stream_.descriptor();
  const bool is_peer_;
  // The stream has taken this much of the replica's output, which has not been reported as sent.
  // Bytes count as sent only once TLS has let go of them, because the replica may then close the
  // connection.
  std::size_t taken_ = 0;
  std::size_t unacknowledged_ = 0;
  Instant last_drained_;

  // The rest is for keepalives.
  bool has_begun_a_frame_ = false;
  bool is_muted_ = false;
  std::size_t left_in_frame_ = 0;
  // A copy of the next few bytes of that frame, since a busy loop may move the replica's output.
  Bytes next_in_frame_;
  Bytes left_of_keepalive_;
};

}  // namespace covey::runtime
