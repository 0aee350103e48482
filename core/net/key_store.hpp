#pragma once

// Reads key stores and trust stores, in PEM or PKCS12.

#include <openssl/types.h>

#include <memory>
#include <vector>

#include "core/config/tls.hpp"

namespace covey::net {

struct StoreContents {
  std::shared_ptr<EVP_PKEY> key;                    // A store may have no key.
  std::vector<std::shared_ptr<X509>> certificates;  // The key's certificate is first.
};

// Both throw a ConfigError that names the setting and the fix.
StoreContents read_store(const config::KeyStore& store);
[[noreturn]] void reject_store(const config::KeyStore& store, std::string_view problem);

}  // namespace covey::net
