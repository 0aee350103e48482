#pragma once

#include <string_view>

#include "core/base/logger.hpp"

namespace covey::cli {

// One line for each message, on standard error. The format is "text", with a time and a level;
// "json", the same as an object; or "journal", for systemd, which adds the time itself.
Logger console_logger(LogLevel least, std::string_view format);

}  // namespace covey::cli
