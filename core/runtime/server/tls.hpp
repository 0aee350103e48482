#pragma once

// TLS without sockets. A TlsContext is one way of proving identity, and makes the sessions.

#include <memory>
#include <span>
#include <stdexcept>

#include "core/base/bytes.hpp"
#include "core/base/ids.hpp"
#include "core/wire/stream.hpp"

struct ssl_st;  // NOLINT(readability-identifier-naming): OpenSSL's SSL.

namespace covey::runtime {

// From a session, it ends that connection alone.
class TlsError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// OpenSSL's reason for this thread's last failure.
[[noreturn]] void throw_tls_error();

class TlsSession {
 public:
  // AES-GCM is safe for about 2^24 records under one key, which a link between servers outlives.
  static constexpr std::size_t kRecordsPerKey = std::size_t{1} << 16U;

  // Takes an SSL that is set to connect or to accept, and becomes its app data.
  explicit TlsSession(ssl_st* ssl);

  // Give it what arrives, and then read() until nothing is left. That also drives the handshake.
  void receive(BytesView encrypted);
  [[nodiscard]] BytesView read(std::span<char> buffer);

  // Only once established.
  void write(BytesView plain);
  // Encrypted bytes, to be sent and consumed.
  [[nodiscard]] wire::Stream& output();

  [[nodiscard]] bool established() const;

  // Set by the context. Once the session is established, the other side has proved it.
  ServerId peer{};

 private:
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
  wire::Stream output_;
  std::size_t records_under_key_ = 0;
};

class TlsContext {
 public:
  virtual ~TlsContext() = default;

  [[nodiscard]] virtual std::unique_ptr<TlsSession> accept() = 0;
  [[nodiscard]] virtual std::unique_ptr<TlsSession> dial(ServerId peer) = 0;
};

}  // namespace covey::runtime
