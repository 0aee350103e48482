#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <set>

#include "core/runtime/server/channels.hpp"

namespace covey::runtime {

// Takes the callers of one port through the TLS handshake. The replica hears of a client or a peer
// only once its identity is settled.
class Handshakes {
 public:
  Handshakes(Loop& loop, Channels& channels, const server::Options& options, bool for_peers)
      : loop_(loop), channels_(channels), options_(options), for_peers_(for_peers) {}

  void begin(net::Stream stream, const net::tcp::endpoint& caller,
             std::unique_ptr<net::TlsSession> session);

 private:
  enum class Id : std::uint64_t {};

  struct Handshake {
    net::Stream stream;
    net::tcp::endpoint caller;
    net::asio::steady_timer deadline;
  };

  void watch(Id id, net::Stream& stream);
  void schedule_steps();
  void step(Id id, Handshake& handshake);
  void end(Id id);

  Loop& loop_;
  Channels& channels_;
  const server::Options& options_;
  bool for_peers_;
  Id last_id_{};
  std::map<Id, Handshake> handshakes_;               // The oldest is first.
  std::multiset<net::asio::ip::address> addresses_;  // Each handshake has an entry here.
  std::deque<Id> ready_;  // These wait for a step, but some may have ended meanwhile.
};

}  // namespace covey::runtime
