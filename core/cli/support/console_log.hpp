#pragma once

#include <string_view>

#include "core/base/logger.hpp"

namespace covey::cli {

// Returns a logger that writes each message as one line on standard error. The format "text" has a
// time and a level, and "json" has the same in an object. "journal" leaves the time to systemd.
Logger console_logger(LogLevel least, std::string_view format);

}  // namespace covey::cli
