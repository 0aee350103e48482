#include "core/runtime/server/tls.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

namespace covey::runtime {

void throw_tls_error() {
  const char* const reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  throw TlsError(reason == nullptr ? "TLS failed" : reason);
}

TlsSession::TlsSession(SSL* ssl) : ssl_(ssl, SSL_free) {
  SSL_set_bio(ssl, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_app_data(ssl, this);
}

void TlsSession::receive(BytesView encrypted) {
  BIO_write(SSL_get_rbio(ssl_.get()), encrypted.data(), static_cast<int>(encrypted.size()));
}

BytesView TlsSession::read(std::span<char> buffer) {
  ERR_clear_error();
  std::size_t size = 0;
  if (SSL_read_ex(ssl_.get(), buffer.data(), buffer.size(), &size) != 1 &&
      SSL_get_error(ssl_.get(), 0) != SSL_ERROR_WANT_READ) {
    throw_tls_error();
  }
  return {buffer.data(), size};
}

void TlsSession::write(BytesView plain) {
  records_under_key_ += plain.size() / SSL3_RT_MAX_PLAIN_LENGTH + 1;
  if (records_under_key_ >= kRecordsPerKey) {
    records_under_key_ = 0;
    SSL_key_update(ssl_.get(), SSL_KEY_UPDATE_NOT_REQUESTED);
  }
  std::size_t written = 0;
  if (SSL_write_ex(ssl_.get(), plain.data(), plain.size(), &written) != 1) {
    throw_tls_error();
  }
}

wire::Stream& TlsSession::output() {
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

}  // namespace covey::runtime
