#include "core/protocol/digest_md5.hpp"

#include <iomanip>
#include <sstream>

#include "core/base/crypto.hpp"
#include "core/base/parse.hpp"
#include "core/base/text.hpp"

namespace covey::protocol {
namespace {

// The RFC hashes text as ISO 8859-1 if every character fits, and otherwise as UTF-8.
Bytes as_hashed(std::string_view utf8) {
  Bytes narrow;
  for (std::size_t i = 0; i < utf8.size(); ++i) {
    unsigned code = static_cast<unsigned char>(utf8[i]);
    if ((code == 0xC2 || code == 0xC3) && i + 1 < utf8.size()) {
      code = code << 6U | (static_cast<unsigned char>(utf8[++i]) & 0x3FU);
    } else if (code >= 0x80) {
      return Bytes{utf8};
    }
    narrow += static_cast<char>(code);
  }
  return narrow;
}

}  // namespace

Directives parse_directives(std::string_view token) {
  Directives directives;
  std::istringstream input{std::string(token)};
  for (std::string name; std::getline(input, name, '=');) {
    std::string value;
    std::string unquoted;
    if ((input >> std::ws).peek() == '"') {
      input >> std::quoted(value);
    }
    std::getline(input, unquoted, ',');
    directives[lower_case(trimmed(name))] = value.append(trimmed(unquoted));
  }
  return directives;
}

std::string quote_directive(std::string_view value) {
  std::ostringstream out;
  out << std::quoted(value);
  return out.str();
}

SaslProofs compute_sasl_proofs(Directives response, std::string_view password) {
  const Bytes login = text("{}:{}:{}", as_hashed(response["username"]),
                           as_hashed(response["realm"]), as_hashed(password));
  Bytes secret = text("{}:{}:{}", md5(login), response["nonce"], response["cnonce"]);
  if (const std::string& authzid = response["authzid"]; !authzid.empty()) {
    secret += ':' + authzid;
  }
  const auto proof = [&](std::string_view method) {
    return hex(
        md5(text("{}:{}:{}:{}:auth:{}", hex(md5(secret)), response["nonce"], response["nc"],
                 response["cnonce"], hex(md5(text("{}:{}", method, response["digest-uri"]))))));
  };
  return {proof("AUTHENTICATE"), proof("")};
}

}  // namespace covey::protocol
