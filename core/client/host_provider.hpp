#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/entropy.hpp"
#include "core/base/time.hpp"
#include "core/client/options.hpp"

namespace covey::client {

// Chooses which server to try and when, like ZooKeeper's StaticHostProvider. A round tries each
// server without a pause. The pause between rounds grows.
class HostProvider {
 public:
  HostProvider(const Options& options, const Entropy& entropy, Instant now);

  // Returns the index in Options::servers of the server in use, or else of the next one to try.
  [[nodiscard]] std::size_t server() const {
    return is_in_read_only_round() ? read_only_candidates_.back() : order_[position_];
  }
  [[nodiscard]] Instant next_dial() const { return next_dial_; }

  // Records what the current attempt is waiting for. See Client::set_dial_status().
  void set_dial_status(std::string_view reason) { dial_status_ = reason; }
  [[nodiscard]] std::string timeout_reason() const {
    return dial_status_.empty() ? "the attempt to connect timed out" : dial_status_;
  }

  // Call this when the server has answered more than a handshake. A server that only accepts the
  // session and then hangs up does not end the back-off.
  void reset_backoff() { failures_ = rounds_ = 0; }
  // Moves on to the next server. Returns true if every server has failed since the last pause. A
  // server has `declined` if it hung up during the handshake, as one without a quorum does.
  bool failed(std::string reason, bool declined, Instant now);
  // Before the next round, asks each server that declined in the last one for a read-only session.
  void begin_read_only_round() { read_only_candidates_ = declined_servers_; }
  [[nodiscard]] bool is_in_read_only_round() const { return !read_only_candidates_.empty(); }
  // Makes this server the current one, and ends any read-only round.
  void select(std::size_t server);

  // Lists each server's last failure, for a message.
  [[nodiscard]] std::string failures() const;

 private:
  const Options& options_;
  const Entropy& entropy_;
  std::vector<std::size_t> order_;
  std::vector<std::string> last_failures_;  // A server that has not failed yet has an empty string.
  std::string dial_status_;
  std::vector<std::size_t> declined_servers_;
  std::vector<std::size_t> read_only_candidates_;
  std::size_t position_ = 0;
  std::size_t failures_ = 0;
  unsigned rounds_ = 0;
  Instant next_dial_;
};

}  // namespace covey::client
