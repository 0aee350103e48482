#pragma once

#include <string>
#include <vector>

#include "core/cli/kit/command.hpp"
#include "core/config/source.hpp"

namespace covey::cli {

// -Dkey=value, any number of times.
Argument settings_option(std::vector<config::Setting>& settings, std::string help);

}  // namespace covey::cli
