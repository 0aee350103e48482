#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "core/base/byte_queue.hpp"
#include "core/client/host_provider.hpp"
#include "core/client/read_write_probe.hpp"

namespace covey::client {

// The client's connection to one server at a time, like ZooKeeper's ClientCnxnSocket. It dials,
// buffers the output and splits the input into frames. It knows nothing of sessions or calls.
class ServerConnection {
 public:
  enum class Phase : std::uint8_t { idle, dialling, handshaking, open };

  ServerConnection(const Options& options, const Entropy& entropy, Effects& effects, Instant now)
      : options_(options),
        effects_(effects),
        hosts_(options, entropy, now),
        probe_(options.servers, effects.probe) {}

  [[nodiscard]] Phase phase() const { return socket_.phase; }
  [[nodiscard]] bool is_open() const { return phase() == Phase::open; }
  [[nodiscard]] bool uses(ConnectionId id) const {
    return id == socket_.id && id != ConnectionId{};
  }
  [[nodiscard]] std::string server_name() const {
    return to_string(options_.servers[hosts_.server()]);
  }
  // The attempt to connect has failed unless the connection is open by this time.
  [[nodiscard]] Instant attempt_deadline() const { return socket_.attempt_deadline; }
  [[nodiscard]] Instant next_turn() const;
  HostProvider& hosts() { return hosts_; }
  ReadWriteProbe& probe() { return probe_; }

  // Starts the next dial, or the probe's, if one is due.
  void advance(Instant now, Milliseconds session_timeout);
  void begin_handshake();
  void open();
  // Call this before close() if the driver has closed the socket itself.
  void forget_socket() { socket_.id = {}; }
  void close();

  ByteQueue& output() { return socket_.output; }
  // Says whether more would have been written if the output had had room.
  void set_backlog(bool has_backlog) { socket_.has_backlog = has_backlog; }
  // Drops bytes that the driver has sent. Returns true if there is now room for the backlog.
  bool sent(std::size_t bytes);

  // Calls `on_frame` for each complete frame, until that closes the connection. If a frame is too
  // large, this stops and returns its length, and the caller must close the connection.
  template <typename OnFrame>
  std::optional<std::size_t> receive(BytesView bytes, const OnFrame& on_frame) {
    const ConnectionId id = socket_.id;
    // The input is moved out of socket_, because on_frame() may replace socket_.
    ByteQueue input = std::exchange(socket_.input, {});
    const bool buffered = !input.empty();
    if (buffered) {
      input.back().append(bytes);
      bytes = input.unread();
    }
    while (const auto length = claimed_length(bytes)) {
      if (*length > (is_open() ? options_.max_reply_bytes : kMaxHandshakeBytes)) {
        return length;
      }
      const auto frame = take_frame(bytes);
      if (!frame) {
        break;
      }
      on_frame(*frame);
      if (!uses(id)) {
        return std::nullopt;
      }
    }
    if (buffered) {
      input.consume(input.size() - bytes.size());
    } else {
      input.back().append(bytes);
    }
    socket_.input = std::move(input);
    return std::nullopt;
  }

 private:
  static constexpr std::size_t kMaxHandshakeBytes = kKiB;
  // The buffers keep room for the largest usual frame. Allocating fresh pages for each such frame
  // would cost more than its round trip.
  static constexpr std::size_t kKeptBufferBytes = 4 * kMiB;

  struct Socket {
    ConnectionId id{};
    Phase phase = Phase::idle;
    Instant attempt_deadline = kNever;
    ByteQueue input{kKeptBufferBytes};  // This holds only the start of an incomplete frame.
    ByteQueue output{kKeptBufferBytes};
    bool has_backlog = false;
  };

  const Options& options_;
  SocketEffects& effects_;
  HostProvider hosts_;
  ReadWriteProbe probe_;
  Socket socket_;
  ConnectionId last_id_{};
};

}  // namespace covey::client
