#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/config/properties.hpp"

namespace covey::config {

// A PEM or PKCS12 file of certificates, which in a key store come with a private key.
struct KeyStore {
  std::string location_setting;  // Such as "ssl.keyStore.location", for messages.
  std::string password_setting;
  std::string location;
  std::string password;
};

enum class ClientAuth : std::uint8_t { none, want, need };

struct Tls {
  KeyStore key_store;
  KeyStore key_file;  // If it has a location, the private key is there instead.
  KeyStore trust_store;
  ClientAuth client_auth = ClientAuth::need;
  bool verifies_host_names = true;
  bool allows_tls_1_2 = true;
  bool allows_tls_1_3 = true;
  std::vector<std::string> cipher_suites;  // By their standard names. Empty for the safe ones.
};

// Nothing set yet, under "ssl" or "ssl.quorum".
Tls tls_settings(const std::string& prefix);

// Each applies one property, or throws ConfigError.
void set_store(Tls& tls, const Property& property);
void set_client_auth(Tls& tls, const Property& property);
void set_host_name_check(Tls& tls, const Property& property);
void set_protocols(Tls& tls, const Property& property);
void set_cipher_suites(Tls& tls, const Property& property);

// Throws ConfigError if the setting `user` lacks a store that it needs.
void require_stores(const Tls& tls, const Property& user);

}  // namespace covey::config
