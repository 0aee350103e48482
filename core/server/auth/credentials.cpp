#include "core/server/auth/credentials.hpp"

#include <algorithm>

#include "core/base/codec.hpp"
#include "core/base/crypto.hpp"
#include "core/base/text.hpp"
#include "core/protocol/digest_md5.hpp"

namespace covey::server {
namespace {

// A connection's identities are forwarded with each of its writes, so they must stay small.
constexpr std::size_t kMaxIdentityBytes = 8 * kKiB;
constexpr std::size_t kMaxSaslResponseBytes = 4 * kKiB;  // RFC 2831 sets this limit.

Bytes digest_id(BytesView user_and_password) {
  return text("{}:{}", user_and_password.substr(0, user_and_password.find(':')),
              base64(sha1(user_and_password)));
}

}  // namespace

Credentials::Credentials(const Options& options, const Origin& origin)
    : access_(options.access),
      has_digest_(options.policy.schemes.digest),
      has_required_scheme_(access_.required_schemes.empty()) {
  add({"ip", origin.ip_address});
  if (!origin.certificate_subject.empty()) {
    add({"x509", origin.certificate_subject});
  }
  if (access_.skip_acl) {
    add({tree::kUncheckedScheme, ""});
  }
}

std::pair<protocol::Error, Bytes> Credentials::answer_login(protocol::Opcode opcode, BytesView body,
                                                            const Entropy& entropy) {
  if (opcode == protocol::Opcode::sasl) {
    const SaslReply reply = exchange_sasl(Reader(body).read<BytesView>(), entropy);
    return {reply.error, encode(DataView{reply.token})};
  }
  const auto request = decode<protocol::AuthRequest>(body);
  return {request && authenticate(*request) ? protocol::Error::ok : protocol::Error::auth_failed,
          {}};
}

bool Credentials::authenticate(const protocol::AuthRequest& request) {
  if (request.scheme == "digest") {
    return has_digest_ && add({"digest", digest_id(request.credentials)});
  }
  // The ip and x509 identities come with the connection, so there is nothing to add.
  const std::vector<tree::Identity> held = identities().list();
  return (request.scheme == "ip" || request.scheme == "x509") &&
         std::ranges::find(held, request.scheme, &tree::Identity::scheme) != held.end();
}

Credentials::SaslReply Credentials::exchange_sasl(BytesView token, const Entropy& entropy) {
  if (!access_.sasl_passwords) {
    return {};  // ZooKeeper answers like this when it has no SASL configured.
  }
  if (sasl_nonce_.empty()) {
    sasl_nonce_ = hex(make_secret(entropy));
    return {.token = text(R"(realm="{}",nonce="{}",charset=utf-8,algorithm=md5-sess)",
                          protocol::kSaslRealm, sasl_nonce_)};
  }
  if (auto proof = verify_sasl(token, std::exchange(sasl_nonce_, {}))) {
    return {.token = std::move(proof)};
  }
  if (std::ranges::count(access_.required_schemes, "sasl") > 0) {
    return {protocol::Error::session_closed_require_auth};
  }
  return {access_.allow_failed_sasl ? protocol::Error::ok : protocol::Error::auth_failed};
}

std::optional<Bytes> Credentials::verify_sasl(BytesView token, const std::string& nonce) {
  protocol::Directives response =
      protocol::parse_directives(token.substr(0, kMaxSaslResponseBytes));
  const auto user = access_.sasl_passwords->find(response["username"]);
  // A proof that was made for another service, with the same password, must not pass here.
  if (user == access_.sasl_passwords->end() || response["nonce"] != nonce ||
      response["digest-uri"] != protocol::kSaslUri) {
    return std::nullopt;
  }
  const protocol::SaslProofs proofs = protocol::compute_sasl_proofs(response, user->second);
  if (!same_secret(proofs.response, response["response"]) || !add({"sasl", user->first})) {
    return std::nullopt;
  }
  return "rspauth=" + proofs.rspauth;
}

bool Credentials::is_super_user() const {
  return std::ranges::count(identities().list(), tree::kSuperScheme, &tree::Identity::scheme) > 0;
}

bool Credentials::add(tree::Identity identity) {
  std::vector<tree::Identity> all = identities().list();
  const auto gain = [&all](tree::Identity gained) {
    if (std::ranges::find(all, gained) == all.end()) {
      all.push_back(gained);
    }
  };
  if (std::ranges::any_of(access_.super_users, [&](const SuperUser& super) {
        return super.scheme == identity.scheme && same_secret(super.id, identity.id);
      })) {
    gain({tree::kSuperScheme, ""});
  }
  gain(identity);
  Bytes encoded = encode(all);
  if (encoded.size() > kMaxIdentityBytes) {
    return false;
  }
  encoded_ = std::move(encoded);
  has_required_scheme_ =
      has_required_scheme_ || std::ranges::count(access_.required_schemes, identity.scheme) > 0;
  return true;
}

}  // namespace covey::server
