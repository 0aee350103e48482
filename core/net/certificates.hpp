#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>

#include "core/config/tls.hpp"
#include "core/net/tls_session.hpp"

namespace covey::net {

// Makes TLS sessions that prove their own identity with a key store, and verify the other side's
// with a trust store.
class CertificateTls {
 public:
  // Throws ConfigError.
  explicit CertificateTls(const config::Tls& settings);
  void trust_system_authorities() const;

  [[nodiscard]] std::unique_ptr<TlsSession> accept() const;
  [[nodiscard]] std::unique_ptr<TlsSession> dial(const std::string& host) const;

  // Requires the other side's certificate to name the host, unless the settings turn that off. No
  // name is looked up for the comparison.
  void expect_host(SSL* ssl, const std::string& host) const;

  [[nodiscard]] SSL_CTX* context() const { return context_.get(); }

 private:
  TlsContext context_ = new_tls_context();
  bool verifies_host_names_;
};

}  // namespace covey::net
