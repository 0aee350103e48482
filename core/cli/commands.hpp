#pragma once

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's name.
class App;
}

// One file for each subcommand. Each function adds its subcommand, with a callback that does the
// work. An exception from the callback becomes a line on standard error and exit status 1.
namespace covey::cli {

void add_server(CLI::App& app);
void add_keygen(CLI::App& app);
void add_bench(CLI::App& app);

}  // namespace covey::cli
