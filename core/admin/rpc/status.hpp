#pragma once

#include "core/config/config.hpp"
#include "core/protocol/admin.hpp"
#include "core/server/replica.hpp"

namespace covey::admin {

// All but the owner and its socket. Anyone may ask for it, so it is cheap and holds no path.
protocol::ServerStatus status_of(const server::Replica& replica, const config::Config& config);

}  // namespace covey::admin
