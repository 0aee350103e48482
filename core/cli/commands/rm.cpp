#include <algorithm>

#include "core/cli/commands/commands.hpp"
#include "core/cli/support/progress_bar.hpp"
#include "core/cli/support/walk.hpp"
#include "core/cli/support/znodes.hpp"

namespace covey::cli {
namespace {

namespace op = client::op;
using client::Status;

// Nodes are deleted in batches, with one multi for each batch.
constexpr std::size_t kMaxBatchNodes = 1000;
constexpr std::size_t kMaxBatchBytes = 256 * kKiB;

struct RemoveArguments : ZnodeArguments {
  std::vector<std::string> paths;
  std::optional<std::int32_t> version;
  bool recursive = false;
  bool missing_ok = false;
  bool ephemerals = false;
  bool dry_run = false;
  bool yes = false;
};

void print_deleted(const RemoveArguments& given, std::size_t deleted) {
  if (given.json) {
    print_json(JsonObject{{"deleted", deleted}});
  }
}

void remove_each(const RemoveArguments& given) {
  BlockingClient connection(given.connection);
  std::size_t deleted = 0;
  for (const std::string& path : given.paths) {
    client::Reply reply =
        connection.try_call(op::Remove{path, given.version.value_or(protocol::kAnyVersion)});
    if (reply.status == Status::not_empty) {
      reply.detail += "; --recursive deletes them too";
    }
    if (reply.status != Status::no_node || !given.missing_ok) {
      throw_if_failed(reply);
      ++deleted;
    }
  }
  print_deleted(given, deleted);
}

void refuse_system_node(std::string_view path, const std::string& chroot) {
  const std::string whole = chroot + std::string(path);
  if (path == "/" || whole == "/zookeeper" || whole == "/zookeeper/config" ||
      whole == "/zookeeper/quota") {
    throw Failure(ExitCode::usage,
                  text("{} is never deleted; name the nodes below it that you mean", path));
  }
}

// Returns every node to delete, with children before their parents. client::RecursiveDelete is not
// used here, because the user must be able to check and confirm the list first.
std::vector<std::string> list_subtrees(const RemoveArguments& given, BlockingClient& connection) {
  std::vector<std::string> paths_to_delete;
  ProgressBar progress("Counting", 0);
  const auto add = [&](const WalkedNode& node) {
    if (node.denied) {
      throw Failure(ExitCode::denied,
                    text("nothing was deleted, because an ACL hides {}", printable(node.path)));
    }
    if (node.stat->ephemeral_owner != SessionId{} && !given.ephemerals) {
      throw Failure(ExitCode::conflict,
                    text("nothing was deleted, because {} belongs to a live session, and may be "
                         "its lock or registration; --ephemerals deletes such nodes too",
                         printable(node.path)));
    }
    paths_to_delete.push_back(node.path);
    progress.advance();
  };
  for (const std::string& path : given.paths) {
    if (!given.missing_ok || connection.try_call(op::Exists{path}).status != Status::no_node) {
      walk(connection, path, {}, add);
    }
  }
  std::ranges::sort(paths_to_delete, std::greater{});
  paths_to_delete.erase(std::ranges::unique(paths_to_delete).begin(), paths_to_delete.end());
  return paths_to_delete;
}

// Returns how many nodes it deleted, not counting those that were already gone. A multi fails as a
// whole, so the batch is halved if it is too large or has such a node.
std::size_t remove_batch(BlockingClient& connection, std::span<const std::string> paths) {
  std::vector<op::Write> writes;
  for (const std::string& path : paths) {
    writes.emplace_back(op::Remove{path});
  }
  const client::Reply reply = connection.try_call(op::Multi{writes});
  if (paths.size() > 1 && (reply.status == Status::no_node || reply.status == Status::too_large)) {
    const std::size_t first = remove_batch(connection, paths.first(paths.size() / 2));
    return first + remove_batch(connection, paths.subspan(paths.size() / 2));
  }
  if (reply.status == Status::no_node) {
    return 0;
  }
  throw_if_failed(reply);
  return paths.size();
}

std::size_t remove_all(BlockingClient& connection, std::span<const std::string> rest) {
  ProgressBar progress("Deleting", rest.size());
  std::size_t deleted = 0;
  try {
    while (!rest.empty()) {
      std::size_t count = 0;
      for (std::size_t bytes = 0;
           count < std::min(rest.size(), kMaxBatchNodes) && bytes < kMaxBatchBytes; ++count) {
        bytes += rest[count].size();
      }
      deleted += remove_batch(connection, rest.first(count));
      rest = rest.subspan(count);
      progress.advance(count);
    }
  } catch (const Failure& failure) {
    throw Failure(failure.status(), text("{}\nIt stopped there, with {} nodes still to delete.",
                                         failure.what(), rest.size()));
  }
  return deleted;
}

std::string confirmation_text(const RemoveArguments& given, std::size_t count) {
  std::string roots;
  for (const std::string& path : given.paths) {
    roots += (roots.empty() ? "" : ", ") + printable(path);
  }
  return text("Delete {} ({} node{} in all) from {}", roots, count, count == 1 ? "" : "s",
              given.connection.servers);
}

void remove_subtrees(const RemoveArguments& given) {
  ConnectOptions target = connect_options_of(given.connection);
  for (const std::string& path : given.paths) {
    refuse_system_node(path, target.options.chroot);
  }
  BlockingClient connection(std::move(target));
  const std::vector<std::string> paths_to_delete = list_subtrees(given, connection);
  if (!given.dry_run) {
    confirm(confirmation_text(given, paths_to_delete.size()), given.yes || paths_to_delete.empty());
    print_deleted(given, remove_all(connection, paths_to_delete));
  } else if (given.json) {
    print_json(json_array(paths_to_delete));
  } else {
    std::ranges::for_each(paths_to_delete, print_line);
  }
}

void remove(const RemoveArguments& given) {
  if (given.recursive && given.version) {
    throw Failure(ExitCode::usage, "give --recursive or --if-version, not both");
  }
  if (given.recursive) {
    remove_subtrees(given);
  } else if (given.dry_run) {
    throw Failure(ExitCode::usage, "--dry-run needs --recursive");
  } else {
    remove_each(given);
  }
}

}  // namespace

Command rm_command() {
  const auto given = std::make_shared<RemoveArguments>();
  return {
      .name = "rm",
      .summary = "Delete nodes",
      .arguments =
          {
              required("PATH", into(given->paths), "The nodes"),
              version_option(given->version, "Only if the node has this version"),
              flag("-f,--missing-ok", given->missing_ok, "A missing node is no error"),
              flag("-r,-R,--recursive", given->recursive, "Delete everything below them too"),
              flag("-n,--dry-run", given->dry_run, "Only list what -r would delete"),
              flag("--ephemerals", given->ephemerals, "Let -r delete the nodes of live sessions"),
              yes_flag(given->yes),
              json_flag(given->json),
          },
      .connection = connection_arguments(given->connection),
      .notes =
          "-r counts the nodes and asks first; without a terminal it needs --yes. It refuses /\n"
          "and /zookeeper, and never deletes a node that it has not counted.",
      .examples = {"covey rm /jobs/17 --if-version 3", "covey rm -r /staging --dry-run",
                   "covey rm -r /staging --yes"},
      .run = [given] { remove(*given); },
  };
}

}  // namespace covey::cli
