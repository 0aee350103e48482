#pragma once

// One TLS connection, without its socket.

#include <openssl/types.h>

#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/base/byte_queue.hpp"
#include "core/base/bytes.hpp"
#include "core/base/ids.hpp"

namespace covey::net {

// From a session, it ends that connection alone.
class TlsError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// OpenSSL's reason for this thread's last failure.
std::string last_tls_error();
[[noreturn]] void throw_tls_error();

using TlsContext = std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)>;
// Its connections each prove their identity themselves, and once: none resumes or renegotiates.
// Throws ConfigError.
TlsContext new_tls_context();
// Throws ConfigError if OpenSSL cannot begin a handshake with the context's present settings.
void verify_tls_works(SSL_CTX* context);
// Throws a ConfigError that gives OpenSSL's reason and names its configuration file.
[[noreturn]] void reject_openssl_setup(std::string_view reason);

class TlsSession {
 public:
  // AES-GCM is safe for about 2^24 records under one key, which a link between servers outlives.
  static constexpr std::size_t kRecordsPerKey = std::size_t{1} << 16U;

  enum class Role : bool { server, client };

  // A dialler always verifies the other side, and an acceptor does as its context says.
  TlsSession(SSL_CTX* context, Role role);

  // For OpenSSL's callbacks, and for settings of one session.
  static TlsSession& of(const SSL* ssl);
  [[nodiscard]] SSL* ssl() const { return ssl_.get(); }

  // Give it what arrives, and then read() until nothing is left. That also drives the handshake.
  void receive(BytesView encrypted);
  [[nodiscard]] BytesView read(std::span<char> buffer);
  // Drives the handshake alone, and keeps what follows it for read().
  void handshake();

  // Only once established.
  void write(BytesView plain);
  void shut_down();
  // Encrypted bytes, to be sent and consumed.
  [[nodiscard]] ByteQueue& output();

  [[nodiscard]] bool established() const;
  // Whether the other side has shut down.
  [[nodiscard]] bool input_ended() const;
  // Of the other side's verified certificate, or empty if it showed none.
  [[nodiscard]] std::string subject() const;

  // Between servers: who the other side has proved to be, once the session is established.
  ServerId peer = kNoServer;

 private:
  static void on_info(const SSL* ssl, int event, int detail);
  void throw_if_failed() const;

  std::unique_ptr<SSL, void (*)(SSL*)> ssl_;
  ByteQueue output_;
  std::size_t records_under_key_ = 0;
  bool asked_to_renegotiate_ = false;
};

}  // namespace covey::net
