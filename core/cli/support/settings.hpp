#pragma once

#include <string>
#include <vector>

#include "core/cli/support/command.hpp"
#include "core/config/source.hpp"

namespace covey::cli {

// -Dkey=value, any number of times.
Argument settings_option(std::vector<config::Setting>& settings, std::string help);

}  // namespace covey::cli
