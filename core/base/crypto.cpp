#include "core/base/crypto.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>

#include <array>
#include <bit>
#include <boost/algorithm/hex.hpp>

#include "core/base/check.hpp"

namespace covey {
namespace {

unsigned char* writable(Bytes& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

Bytes digest(BytesView bytes, const EVP_MD* algorithm) {
  // Or a host that exits would tear OpenSSL down under our threads.
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  Bytes result(static_cast<std::size_t>(EVP_MD_get_size(algorithm)), '\0');
  check(EVP_Digest(bytes.data(), bytes.size(), writable(result), nullptr, algorithm, nullptr) == 1,
        "OpenSSL provides MD5 and SHA-1");
  return result;
}

}  // namespace

Bytes md5(BytesView bytes) {
  return digest(bytes, EVP_md5());
}

Bytes sha1(BytesView bytes) {
  return digest(bytes, EVP_sha1());
}

std::string hex(BytesView bytes) {
  return boost::algorithm::hex_lower(Bytes{bytes});
}

std::string base64(BytesView bytes) {
  std::string result(4 * ((bytes.size() + 2) / 3), '\0');
  EVP_EncodeBlock(writable(result), reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return result;
}

Bytes make_secret(const Entropy& entropy) {
  const auto secret = std::bit_cast<std::array<char, 16>>(std::array{entropy(), entropy()});
  return {secret.begin(), secret.end()};
}

bool same_secret(BytesView one, BytesView other) {
  return one.size() == other.size() && CRYPTO_memcmp(one.data(), other.data(), one.size()) == 0;
}

}  // namespace covey
