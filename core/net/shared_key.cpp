#include "core/net/shared_key.hpp"

#include <openssl/ssl.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>
#include <cctype>
#include <filesystem>

#include "core/base/parse.hpp"
#include "core/base/text.hpp"
#include "core/config/properties.hpp"
#include "core/os/descriptor.hpp"
#include "core/os/files.hpp"
#include "core/os/system.hpp"
#include "core/protocol/ensemble.hpp"

namespace covey::net {
namespace {

std::string identity_of(ServerId from, ServerId to) {
  return text("covey server {} to {}", raw(from), raw(to));
}

class SharedKeyTls final : public PeerTls {
 public:
  SharedKeyTls(const SharedKey& key, ServerId self) : key_(key), self_(self) {
    SSL_CTX* const context = context_.get();
    // These callbacks make keys for SHA-256, so the suite must use that hash.
    if (SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) != 1 ||
        SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256") != 1) {
      reject_openssl_setup(last_tls_error());
    }
    SSL_CTX_set_app_data(context, this);
    SSL_CTX_set_psk_client_callback(context, offer_key);
    SSL_CTX_set_psk_server_callback(context, find_key);
    SSL_CTX_clear_options(context, SSL_OP_ALLOW_NO_DHE_KEX);
    verify_tls_works(context);
  }

  // The context has no certificate, so a handshake without the key fails.
  std::unique_ptr<TlsSession> accept() override {
    return std::make_unique<TlsSession>(context_.get(), TlsSession::Role::server);
  }

  // No authority is trusted, so a server that offers a certificate in place of the key is refused.
  std::unique_ptr<TlsSession> dial(ServerId peer, const std::string& /*host*/) override {
    auto session = std::make_unique<TlsSession>(context_.get(), TlsSession::Role::client);
    session->peer = peer;
    return session;
  }

 private:
  static SharedKeyTls& context_of(SSL* ssl) {
    return *static_cast<SharedKeyTls*>(SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl)));
  }

  // OpenSSL's buffers hold at least 128 bytes each.
  static unsigned offer_key(SSL* ssl, const char* /*hint*/, char* identity, unsigned /*room*/,
                            unsigned char* key, unsigned /*room*/) {
    const SharedKeyTls& context = context_of(ssl);
    *std::ranges::copy(identity_of(context.self_, TlsSession::of(ssl).peer), identity).out = '\0';
    std::ranges::copy(context.key_, key);
    return context.key_.size();
  }

  static unsigned find_key(SSL* ssl, const char* identity, unsigned char* key, unsigned /*room*/) {
    const SharedKeyTls& context = context_of(ssl);
    const auto words = split(identity, ' ');
    const auto from = words.size() > 2 ? protocol::parse_server_id(words[2]) : std::nullopt;
    if (!from || from == context.self_ || identity_of(*from, context.self_) != identity) {
      return 0;
    }
    TlsSession::of(ssl).peer = *from;
    std::ranges::copy(context.key_, key);
    return context.key_.size();
  }

  SharedKey key_;
  ServerId self_;
  TlsContext context_ = new_tls_context();
};

}  // namespace

void write_key_file(const std::string& path) {
  std::string digits;
  while (digits.size() < 2 * sizeof(SharedKey)) {
    digits += text("{:016x}", os::random_bits());
  }
  const std::string failure = text("cannot create the key file {}", printable(path));
  if (!os::create_private_file(path, digits + '\n')) {
    os::throw_last_error(failure);
  }
}

SharedKey read_key_file(const std::string& path, const Logger& logger) {
  const std::string content = config::read_text_file(os::read_file, path, "quorum.keyFile");
  const std::string_view digits = trimmed(content);
  SharedKey key{};
  if (digits.size() != 2 * key.size() ||
      !std::ranges::all_of(digits, [](unsigned char c) { return std::isxdigit(c) != 0; })) {
    throw config::ConfigError(
        text("quorum.keyFile {} must hold 64 hexadecimal digits. Copy it again from another "
             "server, or make the first one with `covey keygen FILE`.",
             printable(path)));
  }
  boost::algorithm::unhex(digits, key.begin());

  using std::filesystem::perms;
  if ((std::filesystem::status(path).permissions() & perms::others_read) != perms::none) {
    logger.warning("Every user of this machine can read quorum.keyFile {}. Run chmod 600 on it.",
                   printable(path));
  }
  return key;
}

std::unique_ptr<PeerTls> shared_key_tls(const SharedKey& key, ServerId self) {
  return std::make_unique<SharedKeyTls>(key, self);
}

}  // namespace covey::net
