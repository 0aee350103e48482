#include "core/cli/commands/commands.hpp"
#include "core/cli/support/znodes.hpp"

namespace covey::cli {
namespace {

struct SetArguments : WriteArguments {
  std::optional<std::int32_t> version;
  bool create = false;
};

void set(const SetArguments& given) {
  if (!given.data && !given.file) {
    throw Failure(ExitCode::usage, "give DATA (\"\" for none), - for standard input, or --file");
  }
  if (given.create && given.version) {
    throw Failure(ExitCode::usage, "give --create or --if-version, not both");
  }
  const Bytes data = data_of(given);
  BlockingClient connection(given.connection);
  await_size_limit(connection, data);
  const client::op::SetData write{given.path, data, given.version.value_or(protocol::kAnyVersion)};
  client::Reply reply = connection.try_call(write);
  if (reply.status == client::Status::no_node && given.create) {
    reply = create_with_parents(connection, {given.path, data});
    if (reply.status == client::Status::node_exists) {
      reply = connection.try_call(write);
    }
  }
  if (reply.status == client::Status::no_node && !given.create) {
    reply.detail += "; --create makes it";
  }
  throw_if_failed(reply);
  if (given.json) {
    print_json(node_json(given.path, reply.stat));
  }
}

}  // namespace

Command set_command() {
  const auto given = std::make_shared<SetArguments>();
  return {
      .name = "set",
      .summary = "Replace a node's data",
      .arguments =
          {
              required("PATH", into(given->path), "The node"),
              optional("DATA", into(given->data), "The new data, or - for standard input"),
              file_option(*given),
              version_option(given->version, "Only if the node has this version"),
              flag("-c,--create", given->create, "Make it, and its parents, if missing"),
              json_flag(given->json),
          },
      .connection = connection_arguments(given->connection),
      .examples = {R"(covey set /config/mail '{"batch": 50}' --create)",
                   "covey set /certificates/ca --file ca.der",
                   "date | covey set /jobs/last-run - --if-version 7"},
      .run = [given] { set(*given); },
  };
}

}  // namespace covey::cli
