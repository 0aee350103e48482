#include "core/runtime/server/server.hpp"

#include <sys/resource.h>

#include <csignal>
#include <limits>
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

Command server_command() {
  const auto given = std::make_shared<ServerArguments>();
  return {
      .name = "server",
      .summary = "Run one server, until SIGTERM or Ctrl-C",
      .arguments =
          {
              optional("FILE", into(given->file), "The settings: a zoo.cfg, in ZooKeeper's format"),
              option("-D", "KEY=VALUE", into(given->properties),
                     "A setting that wins over the file; repeatable"),
              option("--control-socket", "FD",  // The launcher's.
                     number(given->control_socket, 0, std::numeric_limits<int>::max()), ""),
          },
      .notes =
          "With no file, the server is standalone on localhost:2181, with its data in "
          "./covey-data.\nIt logs to standard error.",
      .examples = {"covey server", "covey server -DclientPort=2182 -DdataDir=/tmp/scratch",
                   "covey server /etc/covey/zoo.cfg"},
      .run = [given] { serve(*given); },
  };
}

}  // namespace covey::cli
