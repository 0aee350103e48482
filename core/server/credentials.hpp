#pragma once

#include "core/base/bytes.hpp"
#include "core/server/options.hpp"
#include "core/tree/acl.hpp"

namespace covey::server {

// Who a connection has shown itself to be. It starts with its address, and only ever gains.
class Credentials {
 public:
  Credentials(const Options& options, BytesView ip_address);

  // False for a scheme that this server does not have, or after too many identities.
  // A wrong digest password succeeds, as in ZooKeeper: it is just another identity.
  bool authenticate(const Options& options, const wire::AuthRequest& request);

  [[nodiscard]] tree::Identities identities() const { return {encoded_}; }

 private:
  bool add(tree::Identity identity);

  Bytes encoded_;
};

}  // namespace covey::server
