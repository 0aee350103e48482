#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/endpoint.hpp"
#include "core/base/limits.hpp"
#include "core/base/time.hpp"
#include "core/client/status.hpp"
#include "core/protocol/constants.hpp"

namespace covey::client {

struct Credential {
  std::string scheme;  // "digest" or "sasl"
  Bytes secret;        // "user:password"

  bool operator==(const Credential&) const = default;
};

struct Acl {
  std::uint32_t permissions = 0;
  std::string scheme;
  std::string id;

  bool operator==(const Acl&) const = default;
};

struct Options {
  std::vector<Endpoint> servers;
  std::string chroot;            // Empty, or a path that is put before every other.
  bool shuffle_servers = true;   // If false, they are tried in the order given.
  bool allow_read_only = false;  // If no server gives a session, read from one without a quorum.

  Milliseconds session_timeout{10'000};  // A wish: Session::timeout is what the server granted.
  Milliseconds call_timeout{15'000};     // For calls that name none.

  std::string holder_name;  // What a hold's nodes store, unless the call gives a name.

  std::vector<Credential> credentials;
  // For nodes created without an ACL, the recipes' included.
  std::vector<Acl> default_acl{{protocol::permission::kAll, "world", "anyone"}};

  // ZooKeeper's jute.maxbuffer. A Covey server states its own limit, which then applies.
  std::size_t max_request_bytes = kDefaultMaxRequestBytes;
  std::size_t max_reply_bytes = 256 * kMiB;   // A larger reply fails its call with too_large.
  std::size_t max_queued_bytes = 256 * kMiB;  // Of unanswered calls; more fail with queue_full.

  bool extensions = true;      // If false, a Covey server is treated as ZooKeeper.
  std::int32_t first_xid = 1;  // Positive.
};

// Sets `servers` and `chroot` from "db1:2181,db2,[::1]:2181/shop". The default port is 2181.
[[nodiscard]] Outcome parse_connection_string(std::string_view connection, Options& options);

// Why a Client cannot be made with these options, if so.
[[nodiscard]] Outcome validate(const Options& options);

}  // namespace covey::client
