#include <filesystem>

#include "core/cli/commands/commands.hpp"
#include "core/config/properties.hpp"
#include "core/net/shared_key.hpp"

namespace covey::cli {
namespace {

void generate(const std::string& file) {
  net::write_key_file(file);
  print_line("Copy this file to every server, keep it private, and add to each zoo.cfg:");
  print(config::property_line({"quorum.keyFile", std::filesystem::absolute(file)}));
}

}  // namespace

Command keygen_command() {
  const auto file = std::make_shared<std::string>();
  return {
      .name = "keygen",
      .summary = "Make the key with which servers authenticate each other",
      .arguments = {required("FILE", into(*file), "Where to write it; this must not exist yet")},
      .examples = {"covey keygen /etc/covey/quorum.key"},
      .run = [file] { generate(*file); },
  };
}

}  // namespace covey::cli
