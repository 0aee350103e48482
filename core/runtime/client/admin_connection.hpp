#pragma once

#include <cstdint>
#include <string>

#include "core/net/blocking_stream.hpp"
#include "core/protocol/admin.hpp"

namespace covey::runtime {

// A blocking connection to one server's admin RPC. Each call throws net::ConnectionError if it
// fails, or takes longer than `timeout`.
class AdminConnection {
 public:
  AdminConnection(const Endpoint& address, const net::CertificateTls* tls, Milliseconds timeout)
      : stream_(address, tls, timeout) {}
  // Connects to a Unix socket in the abstract namespace, which must belong to the user `owner`.
  AdminConnection(const std::string& socket_name, std::uint32_t owner, Milliseconds timeout)
      : stream_(socket_name, owner, timeout) {}

  // Whether a TCP connection stays on this machine.
  [[nodiscard]] bool is_local() const { return stream_.is_local(); }

  void send(const protocol::AdminRequest& request);
  protocol::AdminResponse receive();

 private:
  net::BlockingStream stream_;
  bool has_sent_ = false;
  bool has_received_ = false;
};

}  // namespace covey::runtime
