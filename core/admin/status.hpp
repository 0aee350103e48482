#pragma once

#include "core/config/config.hpp"
#include "core/server/replica.hpp"
#include "core/wire/orders.hpp"

namespace covey::admin {

// All but the owner and its socket. Anyone may ask for it, so it is cheap and holds no path.
wire::ServerStatus status_of(const server::Replica& replica, const config::Config& config);

}  // namespace covey::admin
