#pragma once

#include "core/cli/kit/command.hpp"

// One function for each subcommand. main.cpp lists them.
namespace covey::cli {

Command server_command();
Command keygen_command();

Command bench_command();

}  // namespace covey::cli
