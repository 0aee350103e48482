#include <filesystem>

#include "core/cli/commands/commands.hpp"
#include "core/cli/support/table.hpp"
#include "core/launcher/local_cluster.hpp"
#include "core/os/signals.hpp"

namespace covey::cli {
namespace {

using launcher::LocalCluster;

constexpr Milliseconds kPollInterval{100};

struct ClusterArguments {
  launcher::ClusterOptions options;
  bool json = false;
};

// Each server picks a free port for its status page, and logs the page's URL.
std::optional<std::string> status_page(const LocalCluster& cluster, ServerId id) {
  constexpr std::string_view kLogPrefix = "The status page is at ";
  const std::string log = cluster.log(id);
  const std::size_t found = log.rfind(kLogPrefix);
  if (found == std::string::npos) {
    return std::nullopt;
  }
  const std::size_t start = found + kLogPrefix.size();
  return log.substr(start, log.find('\n', start) - start);
}

void print_members(const LocalCluster& cluster, const std::vector<ServerId>& servers, bool json) {
  Table table({">ID", "ADDRESS", ">PID", "STATUS PAGE", "LOG"});
  JsonArray members;
  for (const ServerId id : servers) {
    const auto page = status_page(cluster, id);
    table.add({text("{}", raw(id)), cluster.address(id), text("{}", cluster.pid(id)),
               page.value_or("-"), cluster.log_path(id)});
    members.push_back(JsonObject{{"id", raw(id)},
                                 {"address", cluster.address(id)},
                                 {"pid", cluster.pid(id)},
                                 {"status_page", json_or_null(page)},
                                 {"log", cluster.log_path(id)},
                                 {"data_directory", cluster.data_directory(id)}});
  }
  if (json) {
    print_json(JsonObject{{"servers", cluster.address()}, {"members", members}});
  } else {
    print(text("{}\nServing until Ctrl-C. In another shell:\n\n  export COVEY_SERVERS={}\n",
               table.str(), cluster.address()));
  }
  flush_output();
}

void run_cluster(const ClusterArguments& given) {
  const os::SignalWaiter signals;
  launcher::ClusterOptions options = given.options;
  options.executable = std::filesystem::read_symlink("/proc/self/exe");
  options.settings.insert(options.settings.begin(), {"admin.serverPort", "0"});
  LocalCluster cluster(std::move(options));
  while (!cluster.wait_until_serving(kPollInterval)) {
    if (signals.wait(Milliseconds{0}).number != 0) {
      return;
    }
  }
  std::vector<ServerId> running;
  while (running.size() < cluster.size()) {
    running.push_back(static_cast<ServerId>(running.size() + 1));
  }
  print_members(cluster, running, given.json);

  while (signals.wait(kPollInterval).number == 0) {
    std::erase_if(running, [&cluster](ServerId id) {
      const bool ended = cluster.pid(id) == 0;
      if (ended) {
        print_note(text("Server {} has ended.", raw(id)));
      }
      return ended;
    });
    if (running.empty()) {
      throw Failure(ExitCode::failed, "every server has ended. Use --directory to keep their logs");
    }
  }
}

}  // namespace

Command cluster_command() {
  const auto given = std::make_shared<ClusterArguments>();
  launcher::ClusterOptions& options = given->options;
  return {
      .name = "cluster",
      .summary = "Run an ensemble on this machine, until Ctrl-C",
      .arguments =
          {
              option("-n,--servers", "N", number(options.servers, 1, 64), "How many voters"),
              option("--observers", "N", number(options.observers, 0, 63), "How many observers"),
              option("--directory", "DIR", into(options.directory),
                     "Keep the data here, instead of in a temporary directory"),
              settings_option(options.settings, "A setting for every server; repeatable"),
              json_flag(given->json),
          },
      .notes =
          "It is for trying things out, on free loopback ports. It prints the addresses once the\n"
          "servers are serving. Kill one by its pid to see an election.",
      .examples = {"covey cluster", "covey cluster -n 5 --directory ./ensemble",
                   "covey cluster -DextendedTypesEnabled=true --json > cluster.json &"},
      .run = [given] { run_cluster(*given); },
  };
}

}  // namespace covey::cli
