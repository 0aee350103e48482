#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>

#include "core/base/byte_queue.hpp"
#include "core/base/endpoint.hpp"
#include "core/base/time.hpp"

namespace covey::net {

class CertificateTls;

// Its message is worded to follow the server's address and a colon.
class ConnectionError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A Stream for a caller that has no event loop. Each call blocks. It throws ConnectionError if it
// fails, or takes longer than `timeout`.
class BlockingStream {
 public:
  // `tls` is null for a plain connection.
  BlockingStream(const Endpoint& server, const CertificateTls* tls, Milliseconds timeout);
  // Connects to a Unix socket in the abstract namespace, which must belong to the user `owner`.
  BlockingStream(const std::string& socket_name, std::uint32_t owner, Milliseconds timeout);
  BlockingStream(BlockingStream&& other) noexcept;
  ~BlockingStream();

  // Whether a TCP connection stays on this machine.
  [[nodiscard]] bool is_local() const;

  // Returns false, with none of the bytes sent, if the server closes during the TLS handshake.
  [[nodiscard]] bool write(BytesView bytes);
  // Reads until `take` returns true. It is given all unconsumed input, and consumes what it uses.
  // Returns false if the server closes first.
  [[nodiscard]] bool read_until(const std::function<bool(ByteQueue& input)>& take);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace covey::net
