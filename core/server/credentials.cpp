#include "core/server/credentials.hpp"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "core/base/check.hpp"
#include "core/base/text.hpp"
#include "core/wire/codec.hpp"

namespace covey::server {
namespace {

// They travel with each of the connection's writes.
constexpr std::size_t kMaxIdentityBytes = 16 * kKiB;

// "user:password" becomes "user:" and the base64 of its SHA-1.
Bytes digest_id(BytesView user_and_password) {
  std::array<unsigned char, SHA_DIGEST_LENGTH> digest{};
  check(EVP_Digest(user_and_password.data(), user_and_password.size(), digest.data(), nullptr,
                   EVP_sha1(), nullptr) == 1,
        "OpenSSL provides SHA-1");
  std::array<unsigned char, 2 * digest.size()> base64{};
  const int size = EVP_EncodeBlock(base64.data(), digest.data(), digest.size());
  return text("{}:{}", user_and_password.substr(0, user_and_password.find(':')),
              Bytes(base64.begin(), base64.begin() + size));
}

}  // namespace

Credentials::Credentials(const Options& options, BytesView ip_address) {
  add({"ip", ip_address});
  if (options.skip_acl) {
    add({tree::kUncheckedScheme, ""});
  }
}

bool Credentials::authenticate(const Options& options, const wire::AuthRequest& request) {
  if (request.scheme != "digest") {
    return request.scheme == "ip";
  }
  const Bytes id = digest_id(request.credentials);
  const bool is_super = id.size() == options.super_digest.size() &&
                        CRYPTO_memcmp(id.data(), options.super_digest.data(), id.size()) == 0;
  return (!is_super || add({tree::kSuperScheme, ""})) && add({"digest", id});
}

bool Credentials::add(tree::Identity identity) {
  std::vector<tree::Identity> all = identities().list();
  if (std::ranges::find(all, identity) == all.end()) {
    all.push_back(identity);
  }
  Bytes encoded = wire::encode(all);
  if (encoded.size() > kMaxIdentityBytes) {
    return false;
  }
  encoded_ = std::move(encoded);
  return true;
}

}  // namespace covey::server
