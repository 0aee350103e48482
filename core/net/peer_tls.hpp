#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/base/ids.hpp"
#include "core/config/tls.hpp"
#include "core/net/tls_session.hpp"

namespace covey::net {

// Makes the TLS sessions with which servers prove their ids to each other, by certificates or by a
// shared key. It sets each session's `peer`.
class PeerTls {
 public:
  virtual ~PeerTls() = default;

  [[nodiscard]] virtual std::unique_ptr<TlsSession> accept() = 0;
  [[nodiscard]] virtual std::unique_ptr<TlsSession> dial(ServerId peer,
                                                         const std::string& host) = 0;
};

// Returns the host on a server's server.N line, or nothing if the server has no line.
using HostOf = std::function<std::optional<std::string>(ServerId)>;

// Each side's certificate must name the host on its server line. Throws ConfigError.
std::unique_ptr<PeerTls> certificate_tls(const config::Tls& settings, ServerId self,
                                         HostOf host_of);

}  // namespace covey::net
