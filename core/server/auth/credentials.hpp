#pragma once

#include <optional>
#include <string>
#include <utility>

#include "core/base/bytes.hpp"
#include "core/base/entropy.hpp"
#include "core/server/options.hpp"
#include "core/server/origin.hpp"
#include "core/tree/acl.hpp"

namespace covey::server {

// The identities that a connection has proved, beginning with its origin's. None is ever removed.
class Credentials {
 public:
  struct SaslReply {
    protocol::Error error = protocol::Error::ok;
    std::optional<Bytes> token;
  };

  Credentials(const Options& options, const Origin& origin);

  // Returns false for a scheme that this server does not have, or if there are too many identities.
  // A wrong digest password succeeds, as in ZooKeeper, because it is just another identity.
  bool authenticate(const protocol::AuthRequest& request);
  // The first token gets a challenge, and the second must answer it.
  SaslReply exchange_sasl(BytesView token, const Entropy& entropy);

  // Handles an `auth` or `sasl` request of the client protocol. Returns its reply's error and body.
  std::pair<protocol::Error, Bytes> answer_login(protocol::Opcode opcode, BytesView body,
                                                 const Entropy& entropy);

  [[nodiscard]] tree::Identities identities() const { return {encoded_}; }
  // Whether the connection has an identity of a required scheme, or no scheme is required.
  [[nodiscard]] bool has_required_scheme() const { return has_required_scheme_; }
  // The server's only check for a super user. skipACL makes nobody a super user.
  [[nodiscard]] bool is_super_user() const;

 private:
  bool add(tree::Identity identity);
  std::optional<Bytes> verify_sasl(BytesView token, const std::string& nonce);

  const Access& access_;
  bool has_digest_;
  Bytes encoded_;
  bool has_required_scheme_;
  std::string sasl_nonce_;
};

}  // namespace covey::server
