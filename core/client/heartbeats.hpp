#pragma once

#include <cstdint>
#include <deque>

#include "core/base/bytes.hpp"
#include "core/base/codec.hpp"
#include "core/base/time.hpp"

namespace covey::client {

// Sends pings. Their replies show how long the session is sure to live, and whether the connection
// is still worth waiting for.
class Heartbeats {
 public:
  // Call this when a server has accepted the handshake that was sent at `asked`.
  void start(Instant asked, Duration session_timeout, bool extensions);

  void send(Instant now, Bytes& output);
  void confirm(Reader& reply);
  void heard(Instant now) { last_heard_ = now; }

  [[nodiscard]] Instant next_ping() const { return next_ping_; }
  [[nodiscard]] Instant session_deadline() const { return session_deadline_; }
  // Returns when to give up on this connection. That leaves time to reach another server before the
  // session's deadline.
  [[nodiscard]] Instant connection_deadline() const;

 private:
  void renew(Instant sent);

  Duration timeout_{};
  bool extensions_ = false;
  // These are the send times of the unanswered pings. The newest has `last_number_`.
  std::deque<Instant> unconfirmed_;
  std::uint64_t last_number_ = 0;
  Instant last_heard_;
  Instant next_ping_ = kNever;
  Instant session_deadline_;
};

}  // namespace covey::client
