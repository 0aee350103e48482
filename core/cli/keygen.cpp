#include <CLI/CLI.hpp>
#include <filesystem>
#include <iostream>
#include <memory>

#include "core/cli/commands.hpp"
#include "core/config/properties.hpp"
#include "core/runtime/server/shared_key.hpp"

namespace covey::cli {

void add_keygen(CLI::App& app) {
  const auto file = std::make_shared<std::string>();
  CLI::App* command =
      app.add_subcommand("keygen", "Make the key with which servers authenticate each other");
  command->add_option("file", *file, "Where to write it; this must not exist yet")
      ->type_name("FILE")
      ->required();
  command->callback([file] {
    runtime::write_key_file(*file);
    std::cout << "Copy this file to every server, keep it private, and add to each zoo.cfg:\n"
              << config::property_line({"quorum.keyFile", std::filesystem::absolute(*file)});
  });
}

}  // namespace covey::cli
