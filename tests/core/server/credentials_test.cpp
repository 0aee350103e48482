#include "core/server/auth/credentials.hpp"

#include <gtest/gtest.h>

#include "core/base/codec.hpp"
#include "core/base/crypto.hpp"
#include "core/base/text.hpp"
#include "core/protocol/digest_md5.hpp"

namespace covey::server {
namespace {

using protocol::Error;
using protocol::Opcode;

struct CredentialsTest : testing::Test {
  Credentials connect() const { return {options, {.ip_address = "10.0.0.1"}}; }

  Error add_auth(Credentials& credentials, BytesView scheme, BytesView secret) const {
    return credentials
        .answer_login(Opcode::auth, encode(protocol::AuthRequest{0, scheme, secret}), entropy)
        .first;
  }

  // Runs both steps of DIGEST-MD5 as the user bob.
  Error log_in_with_sasl(Credentials& credentials, BytesView password) const {
    const Bytes challenge =
        credentials.answer_login(Opcode::sasl, encode(BytesView{}), entropy).second;
    Bytes response = text(
        R"(username="bob",realm="{}",nonce="{}",nc=00000001,cnonce="c",digest-uri="{}")",
        protocol::kSaslRealm, protocol::parse_directives(decode<Bytes>(challenge).value())["nonce"],
        protocol::kSaslUri);
    response +=
        ",response=" +
        protocol::compute_sasl_proofs(protocol::parse_directives(response), password).response;
    return credentials.answer_login(Opcode::sasl, encode(response), entropy).first;
  }

  Options options;
  Entropy entropy = [] { return std::uint64_t{7}; };
};

TEST_F(CredentialsTest, OnlyTheSuperUsersPasswordMakesASuperUser) {
  options.access = {.skip_acl = true,
                    .super_users = {{"digest", "super:" + base64(sha1("super:right"))}}};
  Credentials credentials = connect();
  EXPECT_EQ(add_auth(credentials, "digest", "super:wrong"), Error::ok);
  EXPECT_FALSE(credentials.is_super_user());
  EXPECT_EQ(add_auth(credentials, "digest", "super:right"), Error::ok);
  EXPECT_TRUE(credentials.is_super_user());
}

TEST_F(CredentialsTest, AnUnknownSchemeOrAMalformedRequestFails) {
  Credentials credentials = connect();
  EXPECT_EQ(add_auth(credentials, "ip", ""), Error::ok);
  EXPECT_EQ(add_auth(credentials, "x509", ""), Error::auth_failed);
  EXPECT_EQ(add_auth(credentials, "sasl", "bob"), Error::auth_failed);
  EXPECT_EQ(credentials.answer_login(Opcode::auth, "x", entropy).first, Error::auth_failed);
  EXPECT_EQ(credentials.identities().list(), (std::vector{tree::Identity{"ip", "10.0.0.1"}}));
}

TEST_F(CredentialsTest, IdentitiesAreLimitedInSize) {
  Credentials credentials = connect();
  EXPECT_EQ(add_auth(credentials, "digest", Bytes(8 * kKiB, 'u') + ":p"), Error::auth_failed);
  EXPECT_EQ(credentials.identities().list().size(), 1);
}

TEST_F(CredentialsTest, ARequiredSchemeIsMetOnlyByASuccessfulLogin) {
  options.access.sasl_passwords.emplace().emplace("bob", "right");
  options.access.required_schemes = {"sasl"};
  Credentials credentials = connect();
  EXPECT_EQ(log_in_with_sasl(credentials, "wrong"), Error::session_closed_require_auth);
  EXPECT_FALSE(credentials.has_required_scheme());
  EXPECT_EQ(log_in_with_sasl(credentials, "right"), Error::ok);
  EXPECT_TRUE(credentials.has_required_scheme());
}

TEST_F(CredentialsTest, AFailedSaslLoginThatIsAllowedGivesNoIdentity) {
  options.access.sasl_passwords.emplace().emplace("bob", "right");
  Credentials credentials = connect();
  EXPECT_EQ(log_in_with_sasl(credentials, "wrong"), Error::auth_failed);
  options.access.allow_failed_sasl = true;
  EXPECT_EQ(log_in_with_sasl(credentials, "wrong"), Error::ok);
  EXPECT_EQ(credentials.identities().list().size(), 1);
}

}  // namespace
}  // namespace covey::server
