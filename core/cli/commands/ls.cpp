// ls and tree.

#include <memory>

#include "core/base/limits.hpp"
#include "core/cli/commands/commands.hpp"
#include "core/cli/support/exit.hpp"
#include "core/cli/support/output.hpp"
#include "core/cli/support/walk.hpp"
#include "core/cli/support/znodes.hpp"
#include "core/protocol/path.hpp"

namespace covey::cli {
namespace {

struct ListArguments : ZnodeArguments {
  bool recursive = false;
  bool details = false;
  bool data = false;
  std::optional<std::size_t> depth;
};

// Prints nodes as they come, so that a listing of any size takes little memory.
class ListPrinter {
 public:
  explicit ListPrinter(bool json) : json_(json) {}

  void add_item(const Json& item) {
    print(std::exchange(empty_, false) ? "[" : ",\n ");
    print(item.str());
  }

  void note(const WalkedNode& node) {
    if (node.denied && ++denied_ == 1) {
      first_denied_ = node.path;
    }
  }

  void finish() const {
    if (json_) {
      print(empty_ ? "[]\n" : "]\n");
    }
    if (denied_ > 0) {
      throw Failure(ExitCode::denied, text("an ACL hides {}{}", printable(first_denied_),
                                           denied_ > 1 ? text(" and {} more", denied_ - 1) : ""));
    }
  }

 private:
  bool json_;
  bool empty_ = true;
  std::size_t denied_ = 0;
  std::string first_denied_;
};

Json record_of(const WalkedNode& node, bool with_data) {
  Json record =
      Json::object({{"path", node.path}, {"stat", node.stat ? json_of(*node.stat) : Json()}});
  return with_data ? record.add_data(node.data) : record;
}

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
  ListPrinter listing(given.json);
  const WalkOptions plan = given.recursive ? WalkOptions{} : WalkOptions{1, given.details};
  walk(connection, given.path, plan, [&](const WalkedNode& node) {
    listing.note(node);
    const std::string_view name = given.recursive ? node.path : protocol::name_of(node.path);
    if (node.depth == 0) {
      if (given.details && !given.json) {
        print_line(text(kLongLine, "BYTES", "CHILDREN", "VERSION", "MODIFIED", "NAME", ""));
      }
    } else if (given.json) {
      listing.add_item(given.details ? record_of(node, false) : Json(name));
    } else {
      print_line(given.details ? long_line(node, name) : name);
    }
  });
  listing.finish();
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

void draw_tree(const ListArguments& given) {
  BlockingClient connection(given.connection);
  ListPrinter listing(given.json);
  std::vector<std::string> margins{""};  // For the children of each ancestor.
  const WalkOptions plan{.max_depth = given.depth.value_or(WalkOptions{}.max_depth),
                         .data = given.data};
  walk(connection, given.path, plan, [&](const WalkedNode& node) {
    listing.note(node);
    if (given.json) {
      listing.add_item(record_of(node, given.data));
    } else if (node.depth == 0) {
      print_line(label_of(node));
    } else {
      margins.resize(node.depth);
      print_line(margins.back() + (node.is_last ? "└── " : "├── ") + label_of(node));
      margins.push_back(margins.back() + (node.is_last ? "    " : "│   "));
    }
  });
  listing.finish();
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

Command tree_command() {
  const auto given = std::make_shared<ListArguments>();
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
      .notes = "The nodes are read one by one, so this is no snapshot: `covey backup` takes one.",
      .examples = {"covey tree --depth 2", "covey tree /config --data",
                   "covey tree /config --data --json | jq -r '.[] | .path + \" \" + .data'"},
      .run = [given] { draw_tree(*given); },
  };
}

}  // namespace covey::cli
