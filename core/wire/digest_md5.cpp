#include "core/wire/digest_md5.hpp"

#include <iomanip>
#include <sstream>

#include "core/base/crypto.hpp"
#include "core/base/parse.hpp"
#include "core/base/text.hpp"

namespace covey::wire {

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

SaslProofs prove(Directives response, std::string_view password) {
  Bytes secret =
      text("{}:{}:{}", md5(text("{}:{}:{}", response["username"], response["realm"], password)),
           response["nonce"], response["cnonce"]);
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

}  // namespace covey::wire
