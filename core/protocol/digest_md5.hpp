#pragma once

// SASL DIGEST-MD5 (RFC 2831), as ZooKeeper's clients use it: one realm, and authentication only.

#include <map>
#include <string>
#include <string_view>

namespace covey::protocol {

inline constexpr std::string_view kSaslRealm = "zk-sasl-md5";
inline constexpr std::string_view kSaslUri = "zookeeper/zk-sasl-md5";

// The name=value pairs of a challenge or a response, unquoted. A missing name reads as empty.
using Directives = std::map<std::string, std::string>;

Directives parse_directives(std::string_view token);
// Puts a value in quotes, so that it can follow its "name=".
std::string quote_directive(std::string_view value);

struct SaslProofs {
  std::string response;  // Proves that the client knows the password.
  std::string rspauth;   // Proves that the server knows the password.
};

// `response` holds the client's directives: username, realm, nonce, cnonce, nc and digest-uri.
SaslProofs compute_sasl_proofs(Directives response, std::string_view password);

}  // namespace covey::protocol
