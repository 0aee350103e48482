#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/entropy.hpp"
#include "core/base/time.hpp"
#include "core/client/options.hpp"

namespace covey::client {

// Which server to try, and when: each in turn without a pause, and a growing pause between rounds.
class HostProvider {
 public:
  HostProvider(const Options& options, const Entropy& entropy, Instant now);

  // An index in Options::servers: the one in use, or else the next to try.
  [[nodiscard]] std::size_t server() const {
    return is_in_read_only_round() ? read_only_candidates_.back() : order_[position_];
  }
  [[nodiscard]] Instant next_dial() const { return next_dial_; }

  // What the attempt under way is waiting for, or nothing. See Client::set_dial_status().
  void set_dial_status(std::string_view reason) { dial_status_ = reason; }
  [[nodiscard]] std::string timeout_reason() const {
    return dial_status_.empty() ? "the attempt to connect timed out" : dial_status_;
  }

  // The server has answered more than a handshake. One that only accepts us and hangs up does not
  // end the back-off.
  void reset_backoff() { failures_ = rounds_ = 0; }
  // Moves on to the next server. True if each has now failed since the last pause.
  // A server has `declined` if it hung up on the handshake, as one without a quorum does.
  bool failed(std::string reason, bool declined, Instant now);
  // Before the next round, tries once more each server that declined in the last.
  void begin_read_only_round() { read_only_candidates_ = declined_servers_; }
  [[nodiscard]] bool is_in_read_only_round() const { return !read_only_candidates_.empty(); }
  // Goes on from this server.
  void select(std::size_t server);

  // Each server's last failure.
  [[nodiscard]] std::string failures() const;

 private:
  const Options& options_;
  const Entropy& entropy_;
  std::vector<std::size_t> order_;
  std::vector<std::string> last_failures_;  // Empty for a server that has not failed yet.
  std::string dial_status_;
  std::vector<std::size_t> declined_servers_;
  std::vector<std::size_t> read_only_candidates_;
  std::size_t position_ = 0;
  std::size_t failures_ = 0;
  unsigned rounds_ = 0;
  Instant next_dial_;
};

}  // namespace covey::client
