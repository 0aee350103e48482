#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>

#include "core/net/certificates.hpp"
#include "core/runtime/server/channels.hpp"
#include "core/runtime/server/network.hpp"

namespace covey::runtime {

// Takes callers on the secure port through TLS. The replica hears of one only when its identity
// is settled.
class Handshakes {
 public:
  Handshakes(Loop& loop, Channels& channels, const net::CertificateTls& tls,
             const server::Options& options)
      : loop_(loop), channels_(channels), tls_(tls), options_(options) {}

  void begin(tcp::socket socket, const tcp::endpoint& caller);

 private:
  enum class Id : std::uint64_t {};

  struct Handshake {
    tcp::socket socket;
    tcp::endpoint caller;
    std::unique_ptr<net::TlsSession> tls;
    asio::steady_timer deadline;
  };

  void watch(Id id, Handshake& handshake);
  void schedule_steps();
  void step(Id id, Handshake& handshake);
  void end(Id id);

  Loop& loop_;
  Channels& channels_;
  const net::CertificateTls& tls_;
  const server::Options& options_;
  Id last_id_{};
  std::map<Id, Handshake> handshakes_;
  std::map<asio::ip::address, std::size_t> per_address_;
  std::deque<Id> ready_;
};

}  // namespace covey::runtime
