#pragma once

#include <cstdint>
#include <deque>

#include "core/base/bytes.hpp"
#include "core/base/codec.hpp"
#include "core/base/time.hpp"

namespace covey::client {

// Pings, and the two things that they tell: how long the session is sure to live, and whether the
// connection is still worth waiting for.
class Heartbeats {
 public:
  // A server has accepted the handshake that was sent at `asked`.
  void start(Instant asked, Duration session_timeout, bool extensions);

  void send(Instant now, Bytes& output);
  void confirm(Reader& reply);
  void heard(Instant now) { last_heard_ = now; }

  [[nodiscard]] Instant next_ping() const { return next_ping_; }
  [[nodiscard]] Instant session_deadline() const { return session_deadline_; }
  // Early enough to reach another server before the deadline.
  [[nodiscard]] Instant connection_deadline() const;

 private:
  void renew(Instant sent);

  Duration timeout_{};
  bool extensions_ = false;
  std::deque<Instant> unconfirmed_;  // When each was sent; the last has `last_number_`.
  std::uint64_t last_number_ = 0;
  Instant last_heard_;
  Instant next_ping_ = kNever;
  Instant session_deadline_;
};

}  // namespace covey::client
