#include "core/client/sasl.hpp"

#include "core/base/crypto.hpp"
#include "core/base/text.hpp"
#include "core/protocol/digest_md5.hpp"

namespace covey::client {
namespace {

Call call_with(BytesView token) {
  return {.opcode = protocol::Opcode::sasl, .body = encode(token), .is_internal = true};
}

}  // namespace

SaslLogin::SaslLogin(std::string_view user_and_password)
    : user_(user_and_password.substr(0, user_and_password.find(':'))),
      password_(user_and_password.substr(user_.size() + 1)) {}

Call SaslLogin::first_call() {
  return call_with("");
}

Outcome SaslLogin::take(DataView token, const Entropy& entropy, std::optional<Call>& next) {
  protocol::Directives directives = protocol::parse_directives(token.value_or(""));
  if (!expected_proof_.empty()) {
    return same_secret(directives["rspauth"], expected_proof_)
               ? Outcome{}
               : Outcome{Status::auth_failed,
                         text("the server does not know {} by that password", printable(user_))};
  }
  if (directives["nonce"].empty()) {
    return {Status::auth_failed, "the server does not offer SASL with DIGEST-MD5"};
  }
  std::string response = text(
      R"(charset=utf-8,username={},realm={},nonce={},nc=00000001,cnonce="{}",digest-uri="{}",qop=auth)",
      protocol::quote_directive(user_), protocol::quote_directive(directives["realm"]),
      protocol::quote_directive(directives["nonce"]), hex(make_secret(entropy)),
      protocol::kSaslUri);
  const protocol::SaslProofs proofs =
      protocol::compute_sasl_proofs(protocol::parse_directives(response), password_);
  expected_proof_ = proofs.rspauth;
  next = call_with(response.append(",response=").append(proofs.response));
  return {};
}

}  // namespace covey::client
