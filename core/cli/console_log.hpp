#pragma once

#include "core/base/logger.hpp"

namespace covey::cli {

// Lines with a time and a level, on standard error.
Logger console_logger(LogLevel least);

}  // namespace covey::cli
