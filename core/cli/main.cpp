#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>

#include "core/admin/version.hpp"
#include "core/base/text.hpp"
#include "core/cli/commands.hpp"

namespace {

int run(int argc, char** argv) {
  CLI::App app{"Covey: a coordination service that ZooKeeper's clients can use unchanged.",
               "covey"};
  app.set_version_flag("--version", covey::text("covey {}", covey::admin::covey_version()));
  app.require_subcommand(0, 1);

  // Subcommands, in the order that --help lists them.
  covey::cli::add_server(app);
  covey::cli::add_keygen(app);
  covey::cli::add_bench(app);

  CLI11_PARSE(app, argc, argv);
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return 2;
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "covey: " << error.what() << '\n';
    return 1;
  }
}
