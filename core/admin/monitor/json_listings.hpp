#pragma once

// The parts of the AdminServer commands that list connections, watches and sessions. Each listing
// is some members of a JSON object, with a comma before each member.

#include <cstdint>

#include "core/admin/server_info.hpp"

namespace covey::admin {

// ZooKeeper prints ids as Java's signed longs.
std::int64_t as_long(auto id) {
  return static_cast<std::int64_t>(raw(id));
}

Listing json_connections(const ServerInfo& info);
Listing json_connections_with_sessions(const ServerInfo& info);
Listing json_watches_by_session(const ServerInfo& info);
Listing json_watches_by_path(const ServerInfo& info);
Listing json_sessions(const ServerInfo& info);

}  // namespace covey::admin
