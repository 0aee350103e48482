#include "core/cli/commands/commands.hpp"
#include "core/cli/support/znodes.hpp"

namespace covey::cli {
namespace {

void get(const ZnodeArguments& given) {
  const client::Reply reply =
      BlockingClient(given.connection).call(client::op::GetData{given.path});
  if (given.json) {
    JsonObject node = node_json(given.path, reply.stat);
    add_data(node, reply.data);
    print_json(node);
  } else {
    print_data(reply.data.value_or(""));
  }
}

}  // namespace

Command get_command() {
  const auto given = std::make_shared<ZnodeArguments>();
  return {
      .name = "get",
      .summary = "Print a node's data",
      .arguments = {required("PATH", into(given->path), "The node"), json_flag(given->json)},
      .connection = connection_arguments(given->connection),
      .notes =
          "A file or pipe gets the exact bytes. On a terminal, control characters become \\xNN.\n"
          "JSON has \"data\" for UTF-8, and \"data_base64\" for anything else.",
      .examples = {"covey get /config/mail", "covey get /certificates/ca > ca.der",
                   "covey get /config/mail --json | jq .stat.version"},
      .run = [given] { get(*given); },
  };
}

}  // namespace covey::cli
