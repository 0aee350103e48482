#include "core/base/characters.hpp"
#include "core/base/limits.hpp"
#include "core/cli/commands/commands.hpp"
#include "core/cli/support/walk.hpp"
#include "core/cli/support/znodes.hpp"
#include "core/protocol/path.hpp"

namespace covey::cli {
namespace {

struct TreeArguments : ZnodeArguments {
  bool data = false;
  std::optional<std::size_t> depth;
};

// Returns the start of the data, quoted, for one line of the tree.
std::string preview_of(DataView data) {
  constexpr std::size_t kCharacters = 60;
  const BytesView whole = data.value_or("");
  std::size_t count = 0;
  std::size_t end = 0;
  for_each_character(whole.substr(0, 4 * kCharacters), [&](char32_t, BytesView bytes) {
    end += ++count <= kCharacters ? bytes.size() : 0;
  });
  return printable(whole.substr(0, end)) + (end < whole.size() ? "..." : "");
}

std::string label_of(const WalkedNode& node) {
  std::string label(node.depth == 0 ? node.path : protocol::name_of(node.path));
  if (node.denied) {
    return label + "  (hidden by its ACL)";
  }
  if (node.data && !node.data->empty()) {
    label += " = " + preview_of(node.data);
  }
  return label + (node.stat->ephemeral_owner != SessionId{} ? "  (ephemeral)" : "");
}

void draw_tree(const TreeArguments& given) {
  BlockingClient connection(given.connection);
  ListPrinter printer(given.json);
  std::vector<std::string> margins{""};  // The indentation for each ancestor's children.
  const WalkOptions options{.max_depth = given.depth.value_or(WalkOptions{}.max_depth),
                            .data = given.data};
  walk(connection, given.path, options, [&](const WalkedNode& node) {
    printer.count_if_denied(node);
    if (given.json) {
      printer.add_item(node_json(node, given.data));
    } else if (node.depth == 0) {
      print_line(label_of(node));
    } else {
      margins.resize(node.depth);
      print_line(margins.back() + (node.is_last ? "└── " : "├── ") + label_of(node));
      margins.push_back(margins.back() + (node.is_last ? "    " : "│   "));
    }
  });
  printer.finish();
}

}  // namespace

Command tree_command() {
  const auto given = std::make_shared<TreeArguments>();
  given->path = '/';
  return {
      .name = "tree",
      .summary = "Draw a node and everything below it",
      .arguments =
          {
              optional("PATH", into(given->path), "The top (default /)"),
              option("-L,--depth", "N", number(given->depth, 0, kMaxPathDepth),
                     "Go no more than N levels down"),
              flag("-d,--data", given->data, "Show the start of each node's data; in JSON, all"),
              json_flag(given->json),
          },
      .connection = connection_arguments(given->connection),
      .notes = "The nodes are read one by one, not at one moment. `covey backup` takes a snapshot.",
      .examples = {"covey tree --depth 2", "covey tree /config --data",
                   "covey tree /config --data --json | jq -r '.[] | .path + \" \" + .data'"},
      .run = [given] { draw_tree(*given); },
  };
}

}  // namespace covey::cli
