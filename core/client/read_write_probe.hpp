#pragma once

#include <cstddef>
#include <vector>

#include "core/client/client.hpp"

namespace covey::client {

// While the client is read-only, looks for a server that has a quorum by sending `isro` to each in
// turn, like ZooKeeper's pingRwServer. The probe has its own socket, so that an unreachable server
// delays no reads.
class ReadWriteProbe {
 public:
  ReadWriteProbe(const std::vector<Endpoint>& servers, SocketEffects& effects)
      : servers_(servers), effects_(effects) {}

  // Starts probing with the server after this one.
  void start(std::size_t server, Instant now);
  void stop();
  // Call this at next_turn(). It gives up on the current server, or dials the next one with the id
  // `unused` and this timeout.
  void advance(Instant now, ConnectionId unused, Duration timeout);

  void connected() { request_ = "isro"; }
  void sent(std::size_t bytes) { request_.remove_prefix(bytes); }
  // Returns true if server() has answered that it has a quorum.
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
