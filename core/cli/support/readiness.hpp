#pragma once

#include "core/base/logger.hpp"

namespace covey::cli {

// Tells systemd that start-up is over, if it has asked through NOTIFY_SOCKET.
void notify_ready(const Logger& logger);

}  // namespace covey::cli
