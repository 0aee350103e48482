// set and create.

#include <memory>

#include "core/base/limits.hpp"
#include "core/cli/commands/commands.hpp"
#include "core/cli/support/exit.hpp"
#include "core/cli/support/input.hpp"
#include "core/cli/support/output.hpp"
#include "core/cli/support/znodes.hpp"
#include "core/os/signals.hpp"

namespace covey::cli {
namespace {

namespace op = client::op;
using client::Reply;
using client::Status;
using protocol::CreateMode;

struct WriteArguments : ZnodeArguments {
  std::optional<std::string> data;
  std::optional<std::string> file;
  std::optional<std::int32_t> version;
  bool creates_missing = false;
  bool sequential = false;
  bool ephemeral = false;
  bool container = false;
  std::optional<Milliseconds> ttl;
  std::vector<std::string> acl;
};

Argument file_option(WriteArguments& given) {
  return option("-f,--file", "FILE", into(given.file), "Take the exact bytes of this file instead");
}

Bytes data_of(const WriteArguments& given) {
  if (given.data && given.file) {
    throw Failure(ExitCode::usage, "give DATA or --file, not both");
  }
  if (given.file || given.data == "-") {
    return read_input(given.file.value_or("-"), kLargestMaxRequestBytes);
  }
  return given.data.value_or("");
}

// Only a server knows how large a request may be, so large data waits until one has answered.
void learn_limit(BlockingClient& connection, BytesView data) {
  if (data.size() > kDefaultMaxRequestBytes / 2) {
    connection.call(op::Sync{});
  }
}

Reply create_with_parents(BlockingClient& connection, const op::Create& create) {
  Reply reply = connection.try_call(create);
  if (reply.status != Status::no_node) {
    return reply;
  }
  client::Outcome parents;
  std::atomic<bool> done = false;
  connection.start([&](client::Client& client, recipes::Recipes&) {
    client.create_parents(create.path, CreateMode::persistent, {}, [&](const Reply& outcome) {
      parents = {outcome.status, outcome.detail};
      done = true;
    });
  });
  connection.wait(done);
  reply = connection.try_call(create);
  if (reply.status == Status::no_node) {
    throw_if_failed(parents);
  }
  return reply;
}

void set(const WriteArguments& given) {
  if (!given.data && !given.file) {
    throw Failure(ExitCode::usage, "give DATA (\"\" for none), - for standard input, or --file");
  }
  if (given.creates_missing && given.version) {
    throw Failure(ExitCode::usage, "give --create or --if-version, not both");
  }
  const Bytes data = data_of(given);
  BlockingClient connection(given.connection);
  learn_limit(connection, data);
  const op::SetData write{given.path, data, given.version.value_or(protocol::kAnyVersion)};
  Reply reply = connection.try_call(write);
  if (reply.status == Status::no_node && given.creates_missing) {
    reply = create_with_parents(connection, {given.path, data});
    if (reply.status == Status::node_exists) {
      reply = connection.try_call(write);
    }
  }
  if (reply.status == Status::no_node && !given.creates_missing) {
    reply.detail += "; --create makes it";
  }
  throw_if_failed(reply);
  if (given.json) {
    print_json(Json::object({{"path", given.path}, {"stat", json_of(reply.stat)}}));
  }
}

CreateMode mode_of(const WriteArguments& given) {
  if (given.container ? given.ephemeral || given.ttl || given.sequential
                      : given.ephemeral && given.ttl) {
    throw Failure(ExitCode::usage,
                  "give one of --ephemeral, --container and --ttl; a container is not sequential");
  }
  if (given.container) {
    return CreateMode::container;
  }
  if (given.ttl) {
    return given.sequential ? CreateMode::ttl_sequential : CreateMode::ttl;
  }
  if (given.ephemeral) {
    return given.sequential ? CreateMode::ephemeral_sequential : CreateMode::ephemeral;
  }
  return given.sequential ? CreateMode::persistent_sequential : CreateMode::persistent;
}

void announce(const WriteArguments& given, const Reply& created) {
  if (given.json) {
    print_json(Json::object({{"path", created.path}, {"stat", json_of(created.stat)}}));
  } else {
    print_line(created.path);
  }
  flush_output();
}

// An ephemeral node lasts as long as this process keeps its session.
void keep(const WriteArguments& given, BlockingClient& connection, const Reply& created) {
  struct Vigil {
    os::SignalWaiter alarm;
    std::atomic<bool> over = false;
  };
  const auto vigil = std::make_shared<Vigil>();
  connection.start([&](client::Client& client, recipes::Recipes&) {
    client.add_session_listener(
        [vigil, ours = client.session().id](const client::Session& session) {
          if (session.id != ours || session.state == client::State::closed) {
            vigil->over = true;
            vigil->alarm.wake();
          }
        });
  });
  announce(given, created);
  while (vigil->alarm.wait().number == 0) {
    if (vigil->over) {
      throw Failure(ExitCode::unavailable,
                    text("{} has gone, because its session ended", printable(created.path)));
    }
  }
}

void create(const WriteArguments& given) {
  const CreateMode mode = mode_of(given);
  const std::vector<client::Acl> acl = parse_acl(given.acl);
  const Bytes data = data_of(given);
  BlockingClient connection(given.connection);
  learn_limit(connection, data);
  const op::Create request{given.path, data, mode, acl, given.ttl.value_or(Milliseconds{})};
  Reply reply = given.creates_missing ? create_with_parents(connection, request)
                                      : connection.try_call(request);
  if (reply.status == Status::no_node && !given.creates_missing) {
    reply.detail =
        text("create {}: its parent is missing; --parents makes it", printable(given.path));
  }
  throw_if_failed(reply);
  if (given.ephemeral) {
    keep(given, connection, reply);
  } else {
    announce(given, reply);
  }
}

}  // namespace

Command set_command() {
  const auto given = std::make_shared<WriteArguments>();
  return {
      .name = "set",
      .summary = "Replace a node's data",
      .arguments =
          {
              required("PATH", into(given->path), "The node"),
              optional("DATA", into(given->data), "The new data, or - for standard input"),
              file_option(*given),
              version_option(given->version, "Only if the node has this version"),
              flag("-c,--create", given->creates_missing, "Make it, and its parents, if missing"),
              json_flag(given->json),
          },
      .connection = connection_arguments(given->connection),
      .examples = {R"(covey set /config/mail '{"batch": 50}' --create)",
                   "covey set /certificates/ca --file ca.der",
                   "date | covey set /jobs/last-run - --if-version 7"},
      .run = [given] { set(*given); },
  };
}

Command create_command() {
  const auto given = std::make_shared<WriteArguments>();
  return {
      .name = "create",
      .summary = "Make a node, and print its path",
      .arguments =
          {
              required("PATH", into(given->path), "The new node"),
              optional("DATA", into(given->data), "Its data, or - for standard input"),
              file_option(*given),
              flag("-p,--parents", given->creates_missing, "Make missing parents, open to anyone"),
              flag("--sequential", given->sequential, "Put a rising number after its name"),
              flag("-e,--ephemeral", given->ephemeral, "Keep it until this command is stopped"),
              flag("--container", given->container, "Have it removed after its last child"),
              option("--ttl", "TIME", into(given->ttl),
                     "Have it removed once childless and unchanged for this long"),
              option("--acl", "ENTRY", into(given->acl),
                     "As in `covey acl`; repeatable (default world:anyone:cdrwa)"),
              json_flag(given->json),
          },
      .connection = connection_arguments(given->connection),
      .examples = {"covey create -p /config/mail '{}'",
                   "covey create /queue/job- --sequential --file job.bin",
                   "COVEY_DIGEST=ann:secret covey create /private --acl auth::cdrwa"},
      .run = [given] { create(*given); },
  };
}

}  // namespace covey::cli
