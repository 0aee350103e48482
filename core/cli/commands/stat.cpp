#include "core/cli/commands/commands.hpp"
#include "core/cli/support/table.hpp"
#include "core/cli/support/znodes.hpp"

namespace covey::cli {
namespace {

void show_stat(const ZnodeArguments& given) {
  const protocol::Stat stat =
      BlockingClient(given.connection).call(client::op::Exists{given.path}).stat;
  if (given.json) {
    print_json(node_json(given.path, stat));
    return;
  }
  const bool ephemeral = stat.ephemeral_owner != SessionId{};
  Table table({"", ""});
  table.add({"version", text("{}", stat.version)});
  table.add({"cversion", text("{}", stat.cversion)});
  table.add({"aversion", text("{}", stat.aversion)});
  table.add({"data_length", text("{}", stat.data_length)});
  table.add({"num_children", text("{}", stat.num_children)});
  table.add({"ephemeral_owner", ephemeral ? hex_of(stat.ephemeral_owner) : "none"});
  table.add({"ctime", time_text(stat.ctime)});
  table.add({"mtime", time_text(stat.mtime)});
  table.add({"czxid", hex_of(stat.czxid)});
  table.add({"mzxid", hex_of(stat.mzxid)});
  table.add({"pzxid", hex_of(stat.pzxid)});
  print(table.str());
}

}  // namespace

Command stat_command() {
  const auto given = std::make_shared<ZnodeArguments>();
  return {
      .name = "stat",
      .summary = "Print a node's versions, times and owner",
      .arguments = {required("PATH", into(given->path), "The node"), json_flag(given->json)},
      .connection = connection_arguments(given->connection),
      .notes =
          "version, cversion and aversion count the changes to its data, children and ACL.\n"
          "The exit status is 3 if there is no such node.",
      .examples = {"covey stat /config/mail", "covey stat /ready >/dev/null 2>&1 && echo ready"},
      .run = [given] { show_stat(*given); },
  };
}

}  // namespace covey::cli
