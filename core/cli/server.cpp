#include "core/runtime/server/server.hpp"

#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <memory>
#include <optional>

#include "core/base/text.hpp"
#include "core/cli/commands.hpp"
#include "core/cli/console_log.hpp"
#include "core/config/config.hpp"

namespace covey::cli {
namespace {

struct ServerArguments {
  std::string file;
  std::vector<std::string> properties;
  std::optional<int> control_socket;
};

config::Source source_of(const ServerArguments& arguments) {
  config::Source source{.file = arguments.file};
  for (const std::string& property : arguments.properties) {
    const std::size_t equals = std::min(property.find('='), property.size());
    source.overrides.push_back(
        {property.substr(0, equals), property.substr(std::min(equals + 1, property.size()))});
  }
  return source;
}

void prepare_process() {
  // Each client takes a descriptor, and the usual soft limit is only 1024.
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
  // A closed log pipe is no reason to die, and a file size limit deserves a message.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
}

void serve(const ServerArguments& arguments) {
  prepare_process();
  config::Config config = config::load(source_of(arguments), console_logger(LogLevel::info));
  runtime::Server::Host host{.logger = console_logger(config.log_level),
                             .stops_on_signals = true,
                             .control_socket = arguments.control_socket};
  runtime::Server(std::move(config), std::move(host)).run();
}

}  // namespace

void add_server(CLI::App& app) {
  const auto arguments = std::make_shared<ServerArguments>();
  CLI::App* command = app.add_subcommand("server", "Run one server, until SIGTERM or Ctrl-C");
  command->add_option("zoo.cfg", arguments->file, "The settings, in ZooKeeper's format")
      ->type_name("FILE");
  command->add_option("-D", arguments->properties, "A setting that wins over the file; repeatable")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  command->add_option("--control-socket", arguments->control_socket)->group("");  // The launcher's.
  command->footer(
      "With no file, the server is standalone on localhost:2181, with its data in ./covey-data.\n"
      "It logs to standard error.\n\n"
      "Examples:\n"
      "  covey server\n"
      "  covey server -DclientPort=2182 -DdataDir=/tmp/scratch\n"
      "  covey server /etc/covey/zoo.cfg");
  command->callback([arguments] { serve(*arguments); });
}

}  // namespace covey::cli
