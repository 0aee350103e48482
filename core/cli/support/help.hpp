#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/cli/support/command.hpp"

namespace covey::cli {

std::string overview(std::span<const Section> sections);
// `invocation` is what was typed to reach the command: "covey members add".
std::string help_for(const Command& command, std::string_view invocation);

}  // namespace covey::cli
