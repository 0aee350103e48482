#pragma once

#include "core/config/config.hpp"
#include "core/protocol/admin.hpp"
#include "core/server/replica.hpp"

namespace covey::admin {

// Returns the response to GetStatus. The driver adds `uid` and `local_socket`. Anyone may ask for
// the status, so it must stay cheap and hold no path.
protocol::ServerStatus status_of(const server::Replica& replica, const config::Config& config);

}  // namespace covey::admin
