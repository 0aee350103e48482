#include "core/base/crypto.hpp"

// OpenSSL's older MD5 and SHA-1 functions need no provider and no memory, so they cannot fail.
// The newer ones fail wherever OPENSSL_CONF allows only FIPS algorithms.
#define OPENSSL_SUPPRESS_DEPRECATED

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/md5.h>
#include <openssl/sha.h>

#include <array>
#include <bit>
#include <boost/algorithm/hex.hpp>

namespace covey {
namespace {

unsigned char* writable(Bytes& bytes) {
  return reinterpret_cast<unsigned char*>(bytes.data());
}

}  // namespace

Bytes md5(BytesView bytes) {
  Bytes digest(MD5_DIGEST_LENGTH, '\0');
  MD5_CTX context;
  MD5_Init(&context);
  MD5_Update(&context, bytes.data(), bytes.size());
  MD5_Final(writable(digest), &context);
  return digest;
}

Bytes sha1(BytesView bytes) {
  Bytes digest(SHA_DIGEST_LENGTH, '\0');
  SHA_CTX context;
  SHA1_Init(&context);
  SHA1_Update(&context, bytes.data(), bytes.size());
  SHA1_Final(writable(digest), &context);
  return digest;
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

std::optional<Bytes> from_base64(BytesView encoded) {
  Bytes bytes(3 * (encoded.size() / 4), '\0');
  const std::size_t padding = encoded.size() - (encoded.find_last_not_of('=') + 1);
  if (encoded.size() % 4 != 0 || padding > 2 ||
      EVP_DecodeBlock(writable(bytes), reinterpret_cast<const unsigned char*>(encoded.data()),
                      static_cast<int>(encoded.size())) < 0) {
    return std::nullopt;
  }
  bytes.resize(bytes.size() - padding);
  return base64(bytes) == encoded ? std::optional(bytes) : std::nullopt;
}

Bytes make_secret(const Entropy& entropy) {
  const auto secret = std::bit_cast<std::array<char, 16>>(std::array{entropy(), entropy()});
  return {secret.begin(), secret.end()};
}

bool same_secret(BytesView one, BytesView other) {
  return one.size() == other.size() && CRYPTO_memcmp(one.data(), other.data(), one.size()) == 0;
}

}  // namespace covey
