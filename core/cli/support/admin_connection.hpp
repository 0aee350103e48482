#pragma once

#include <sys/types.h>

#include <chrono>
#include <memory>
#include <stdexcept>
#include <string>

#include "core/base/byte_queue.hpp"
#include "core/cli/support/connection.hpp"
#include "core/net/tls_session.hpp"
#include "core/os/descriptor.hpp"
#include "core/protocol/admin.hpp"

namespace covey::cli {

// Its message can follow the server's address and a colon.
class ConnectionError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A blocking connection to one server's operator's channel, good for one order. Each call throws
// ConnectionError if it fails, or takes longer than `patience`.
class AdminConnection {
 public:
  AdminConnection(const Endpoint& address, const net::CertificateTls* tls, Milliseconds timeout);
  // To a Unix socket in the abstract namespace, if a process of `owner` is behind it.
  AdminConnection(const std::string& socket_name, uid_t owner, Milliseconds timeout);

  // Whether a TCP connection stays on this machine.
  [[nodiscard]] bool is_local() const;

  void send(const protocol::AdminRequest& order);
  protocol::AdminResponse receive();

 private:
  void start_clock() { deadline_ = std::chrono::steady_clock::now() + timeout_; }
  void connect_to(int family, const void* address, std::size_t size);
  void wait_for(short events);
  void write(BytesView bytes);
  void flush_tls();
  void read_more();

  Milliseconds timeout_;
  std::chrono::steady_clock::time_point deadline_;
  os::Descriptor socket_;
  std::unique_ptr<net::TlsSession> tls_;
  ByteQueue input_;
  bool has_sent_ = false;
  bool has_heard_ = false;
};

}  // namespace covey::cli
