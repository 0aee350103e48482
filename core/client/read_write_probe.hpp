#pragma once

#include <cstddef>
#include <vector>

#include "core/client/client.hpp"

namespace covey::client {

// Looks for a server that has a quorum, by asking each in turn `isro`. It has a connection of its
// own, so that a server which cannot be reached delays no reads.
class ReadWriteProbe {
 public:
  ReadWriteProbe(const std::vector<Endpoint>& servers, SocketEffects& effects)
      : servers_(servers), effects_(effects) {}

  // Begins with the server after this one.
  void start(std::size_t server, Instant now);
  void stop();
  // When next_turn() has come. It gives up on a server, or dials one as `unused` for `patience`.
  void advance(Instant now, ConnectionId unused, Duration timeout);

  void connected();
  void sent(std::size_t bytes) { request_.remove_prefix(bytes); }
  // True if server() says that it has a quorum.
  bool receive(BytesView bytes, Instant now);
  void end_attempt(Instant now);

  [[nodiscard]] bool uses(ConnectionId connection) const {
    return connection == connection_ && connection != ConnectionId{};
  }
  [[nodiscard]] BytesView output() const { return request_; }
  [[nodiscard]] std::size_t server() const { return server_; }
  [[nodiscard]] Instant next_turn() const { return next_turn_; }

 private:
  const std::vector<Endpoint>& servers_;
  SocketEffects& effects_;
  std::size_t server_ = 0;
  ConnectionId connection_{};
  BytesView request_;
  Bytes response_;
  Instant next_turn_ = kNever;
};

}  // namespace covey::client
