#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/cli/support/command.hpp"

namespace covey::cli {

// Runs the command that the words name, or prints help. Bad arguments throw a Failure with
// ExitCode::usage.
void dispatch(std::span<const Section> sections, std::vector<std::string> words);

}  // namespace covey::cli
