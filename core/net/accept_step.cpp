#include "core/net/accept_step.hpp"

#include <openssl/ssl.h>

#include "core/os/socket.hpp"

namespace covey::net {
namespace {

// OpenSSL calls back when it has read a hello, and is about to choose the certificate to sign with.
// A check any earlier would also stop a caller that hangs up after its last message, or an alert.
class HangUpCheck {
 public:
  explicit HangUpCheck(Stream& stream) : ssl_(stream.tls()->ssl()), socket_(stream.descriptor()) {
    SSL_set_cert_cb(ssl_, before_signing, this);
  }
  ~HangUpCheck() { SSL_set_cert_cb(ssl_, nullptr, nullptr); }

  HangUpCheck(const HangUpCheck&) = delete;
  HangUpCheck& operator=(const HangUpCheck&) = delete;

  [[nodiscard]] bool has_hung_up() const { return has_hung_up_; }

 private:
  static int before_signing(SSL* /*ssl*/, void* argument) {
    auto& self = *static_cast<HangUpCheck*>(argument);
    self.has_hung_up_ = os::has_hung_up(self.socket_);
    return self.has_hung_up_ ? 0 : 1;
  }

  SSL* ssl_;
  int socket_;
  bool has_hung_up_ = false;
};

}  // namespace

bool advance_unless_abandoned(Stream& stream) {
  HangUpCheck check(stream);  // NOLINT(misc-const-correctness): the callback changes it.
  try {
    stream.advance_handshake();
  } catch (const TlsError&) {
    if (!check.has_hung_up()) {
      throw;
    }
  }
  return !check.has_hung_up();
}

}  // namespace covey::net
