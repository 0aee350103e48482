#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/base/entropy.hpp"
#include "core/client/call.hpp"

namespace covey::client {

inline constexpr std::string_view kSaslScheme = "sasl";

// The client's side of a DIGEST-MD5 login on one connection. The client proves that it knows the
// password, and has the server prove the same.
class SaslLogin {
 public:
  explicit SaslLogin(std::string_view user_and_password);

  static Call first_call();
  // Handles the server's token. If the login needs another step, sets `next` to the call to make.
  Outcome take(DataView token, const Entropy& entropy, std::optional<Call>& next);

 private:
  std::string user_;
  std::string password_;
  std::string expected_proof_;  // `expected_proof_` is set once the challenge has been answered.
};

}  // namespace covey::client
