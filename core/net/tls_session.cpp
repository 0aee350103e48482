#include "core/net/tls_session.hpp"

#include <openssl/conf.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include "core/base/text.hpp"
#include "core/config/source.hpp"
#include "core/net/x509_subject.hpp"

namespace covey::net {

std::string last_tls_error() {
  const char* const reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason == nullptr ? "TLS failed" : reason;
}

void reject_openssl_setup(std::string_view reason) {
  const std::unique_ptr<char, void (*)(char*)> file(CONF_get1_default_config_file(),
                                                    [](char* name) { OPENSSL_free(name); });
  throw config::ConfigError(
      text("OpenSSL cannot provide TLS: {}. Check the providers and the limits in {}, or name "
           "another file in OPENSSL_CONF.",
           reason, printable(file ? file.get() : "its configuration file")));
}

TlsContext new_tls_context() {
  // The host program may exit while one of Covey's threads is in OpenSSL, so OpenSSL must not clean
  // up at exit.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr);
  TlsContext context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  if (!context) {
    reject_openssl_setup(last_tls_error());
  }
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(context.get(), 0);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  return context;
}

// The first message of a handshake is a good test, because it needs a protocol version, a cipher
// suite, random numbers and a new key.
void verify_tls_works(SSL_CTX* context) {
  try {
    TlsSession(context, TlsSession::Role::client).handshake();
  } catch (const TlsError& error) {
    reject_openssl_setup(error.what());
  }
}

TlsSession::TlsSession(SSL_CTX* context, Role role) : ssl_(SSL_new(context), SSL_free) {
  if (!ssl_) {
    throw TlsError(last_tls_error());
  }
  SSL_set_bio(ssl(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_app_data(ssl(), this);
  SSL_set_info_callback(ssl(), on_info);
  if (role == Role::server) {
    SSL_set_accept_state(ssl());
  } else {
    SSL_set_connect_state(ssl());
    SSL_set_verify(ssl(), SSL_VERIFY_PEER, nullptr);
  }
}

TlsSession& TlsSession::of(const SSL* ssl) {
  return *static_cast<TlsSession*>(SSL_get_app_data(ssl));
}

// OpenSSL declines each request to renegotiate and goes on, so its refusals could pile up unsent.
// The first request therefore ends the connection.
void TlsSession::on_info(const SSL* ssl, int event, int detail) {
  if (event == SSL_CB_WRITE_ALERT && detail % 256 == SSL_AD_NO_RENEGOTIATION) {
    of(ssl).asked_to_renegotiate_ = true;
  }
}

void TlsSession::throw_if_failed() const {
  if (asked_to_renegotiate_) {
    throw TlsError("it asked to renegotiate");
  }
  if (const int error = SSL_get_error(ssl(), 0);
      error == SSL_ERROR_WANT_READ || error == SSL_ERROR_ZERO_RETURN) {
    return;
  }
  if (const auto verdict = SSL_get_verify_result(ssl()); verdict != X509_V_OK) {
    throw TlsError(last_tls_error() + " (" + X509_verify_cert_error_string(verdict) + ')');
  }
  throw TlsError(last_tls_error());
}

void TlsSession::receive(BytesView encrypted) {
  BIO_write(SSL_get_rbio(ssl_.get()), encrypted.data(), static_cast<int>(encrypted.size()));
}

BytesView TlsSession::read(std::span<char> buffer) {
  ERR_clear_error();
  std::size_t size = 0;
  if (SSL_read_ex(ssl_.get(), buffer.data(), buffer.size(), &size) != 1) {
    throw_if_failed();
  }
  return {buffer.data(), size};
}

void TlsSession::handshake() {
  ERR_clear_error();
  if (SSL_do_handshake(ssl()) != 1) {
    throw_if_failed();
  }
}

void TlsSession::shut_down() {
  SSL_shutdown(ssl_.get());
}

void TlsSession::write(BytesView plain) {
  records_under_key_ += plain.size() / SSL3_RT_MAX_PLAIN_LENGTH + 1;
  if (records_under_key_ >= kRecordsPerKey) {
    records_under_key_ = 0;
    SSL_key_update(ssl_.get(), SSL_KEY_UPDATE_NOT_REQUESTED);
  }
  ERR_clear_error();
  std::size_t written = 0;
  if (SSL_write_ex(ssl_.get(), plain.data(), plain.size(), &written) != 1) {
    throw TlsError(last_tls_error());
  }
}

ByteQueue& TlsSession::output() {
  BIO* const encrypted = SSL_get_wbio(ssl_.get());
  char* bytes = nullptr;
  if (const auto size = BIO_get_mem_data(encrypted, &bytes); size > 0) {
    output_.back().append(bytes, size);
    BIO_reset(encrypted);
  }
  return output_;
}

bool TlsSession::established() const {
  return SSL_is_init_finished(ssl_.get()) == 1;
}

bool TlsSession::input_ended() const {
  return (static_cast<unsigned>(SSL_get_shutdown(ssl())) & unsigned{SSL_RECEIVED_SHUTDOWN}) != 0;
}

std::string TlsSession::subject() const {
  const X509* const certificate = SSL_get0_peer_certificate(ssl());
  return certificate != nullptr && SSL_get_verify_result(ssl()) == X509_V_OK
             ? subject_of(*certificate)
             : "";
}

}  // namespace covey::net
