#include "core/cli/commands/commands.hpp"
#include "core/cli/support/walk.hpp"
#include "core/cli/support/znodes.hpp"
#include "core/protocol/path.hpp"

namespace covey::cli {
namespace {

struct ListArguments : ZnodeArguments {
  bool recursive = false;
  bool details = false;
};

constexpr std::string_view kLongLine = "{:>8}  {:>8}  {:>8}  {:24}  {}{}";

std::string long_line(const WalkedNode& node, std::string_view name) {
  if (!node.stat) {
    return text(kLongLine, "?", "?", "?", "?", name, "");
  }
  const protocol::Stat& stat = *node.stat;
  return text(kLongLine, stat.data_length, stat.num_children, stat.version, time_text(stat.mtime),
              name, stat.ephemeral_owner != SessionId{} ? "  (ephemeral)" : "");
}

void list(const ListArguments& given) {
  BlockingClient connection(given.connection);
  ListPrinter printer(given.json);
  const WalkOptions options = given.recursive ? WalkOptions{} : WalkOptions{1, given.details};
  walk(connection, given.path, options, [&](const WalkedNode& node) {
    printer.count_if_denied(node);
    const std::string_view name = given.recursive ? node.path : protocol::name_of(node.path);
    if (node.depth == 0) {
      if (given.details && !given.json) {
        print_line(text(kLongLine, "BYTES", "CHILDREN", "VERSION", "MODIFIED", "NAME", ""));
      }
    } else if (given.json) {
      printer.add_item(given.details ? node_json(node, false) : Json(name));
    } else {
      print_line(given.details ? long_line(node, name) : name);
    }
  });
  printer.finish();
}

}  // namespace

Command ls_command() {
  const auto given = std::make_shared<ListArguments>();
  given->path = '/';
  return {
      .name = "ls",
      .summary = "List a node's children",
      .arguments =
          {
              optional("PATH", into(given->path), "The parent (default /)"),
              flag("-l,--long", given->details, "Show sizes, versions and times"),
              flag("-r,-R,--recursive", given->recursive, "List the path of every descendant"),
              json_flag(given->json),
          },
      .connection = connection_arguments(given->connection),
      .examples = {"covey ls /services", "covey ls -l /locks/digest",
                   "covey ls -r /config --servers db1,db2,db3"},
      .run = [given] { list(*given); },
  };
}

}  // namespace covey::cli
