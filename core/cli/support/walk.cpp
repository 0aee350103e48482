#include "core/cli/support/walk.hpp"

#include <algorithm>
#include <utility>

#include "core/cli/support/exit.hpp"
#include "core/cli/support/output.hpp"
#include "core/cli/support/znodes.hpp"

namespace covey::cli {
namespace {

namespace op = client::op;
using client::Reply;
using client::Status;

// A server looks at every child to make a page, so pages are large.
constexpr std::uint32_t kPageNames = 100'000;
constexpr std::size_t kSiblingsAtOnce = 256;

class Walker {
 public:
  Walker(BlockingClient& connection, const WalkOptions& plan,
         const std::function<void(const WalkedNode&)>& visit)
      : connection_(connection), plan_(plan), visit_(visit) {}

  // `closing` says that no sibling comes after these.
  void visit_siblings(const std::vector<std::string>& paths, std::size_t depth, bool closing) {
    std::vector<Found> found = look_up(paths, depth);
    for (Found& one : found) {
      one.node.is_last = closing && &one == &found.back();
      visit_(one.node);
      visit_children(one.node, std::move(one.first_page));
    }
  }

 private:
  struct Found {
    WalkedNode node;
    std::vector<std::string> first_page;
  };

  // One round trip for them all.
  std::vector<Found> look_up(const std::vector<std::string>& paths, std::size_t depth) {
    std::vector<client::Operation> requests;
    for (const std::string& path : paths) {
      if (depth < plan_.max_depth) {
        requests.emplace_back(op::GetChildrenPage{path, {}, kPageNames});
      } else if (plan_.stats) {
        requests.emplace_back(op::Exists{path});
      }
      if (plan_.data) {
        requests.emplace_back(op::GetData{path});
      }
    }
    std::vector<Reply> replies = connection_.try_call_all(requests);

    const std::size_t each = replies.size() / paths.size();
    std::vector<Found> found;
    for (std::size_t i = 0; i < paths.size(); ++i) {
      Found one{{.path = paths[i], .depth = depth}};
      if (std::ranges::all_of(std::span(replies).subspan(i * each, each),
                              [&one](Reply& reply) { return absorb(reply, one); })) {
        found.push_back(std::move(one));
      }
    }
    return found;
  }

  // False if the node has gone.
  static bool absorb(Reply& reply, Found& found) {
    if (found.node.depth > 0 && reply.status == Status::no_node) {
      return false;
    }
    if (found.node.depth > 0 && reply.status == Status::no_auth) {
      found.node.denied = true;
      return true;
    }
    throw_if_failed(reply);
    found.node.stat = reply.stat;
    found.node.data = std::move(reply.data);
    if (!reply.names.empty()) {
      found.first_page = std::move(reply.names);
    }
    return true;
  }

  void visit_children(const WalkedNode& parent, std::vector<std::string> page) {
    const std::string prefix = parent.path == "/" ? "/" : parent.path + '/';
    while (!page.empty()) {
      std::vector<std::string> next = page_after(parent.path, page);
      std::vector<std::string> paths;
      for (const std::string& name : page) {
        paths.push_back(prefix + name);
        const bool ends_page = &name == &page.back();
        if (ends_page || paths.size() == kSiblingsAtOnce) {
          visit_siblings(std::exchange(paths, {}), parent.depth + 1, ends_page && next.empty());
        }
      }
      page = std::move(next);
    }
  }

  std::vector<std::string> page_after(std::string_view path, const std::vector<std::string>& page) {
    if (page.size() < kPageNames) {
      return {};
    }
    Reply reply = connection_.try_call(op::GetChildrenPage{path, page.back(), kPageNames});
    if (reply.status != Status::no_node) {
      throw_if_failed(reply);
    }
    return std::move(reply.names);
  }

  BlockingClient& connection_;
  const WalkOptions& plan_;
  const std::function<void(const WalkedNode&)>& visit_;
};

}  // namespace

void walk(BlockingClient& connection, const std::string& root, const WalkOptions& plan,
          const std::function<void(const WalkedNode&)>& visit) {
  Walker(connection, plan, visit).visit_siblings({root}, 0, true);
}

Json node_json(const WalkedNode& node, bool with_data) {
  JsonObject object{{"path", node.path}, {"stat", json_or_null(node.stat, stat_json)}};
  if (with_data) {
    add_data(object, node.data);
  }
  return object;
}

void ListPrinter::add_item(const Json& item) {
  print((std::exchange(empty_, false) ? "[" : ",\n ") + json_text(item));
}

void ListPrinter::count_if_denied(const WalkedNode& node) {
  if (node.denied && ++denied_ == 1) {
    first_denied_ = node.path;
  }
}

void ListPrinter::finish() const {
  if (json_) {
    print(empty_ ? "[]\n" : "]\n");
  }
  if (denied_ > 0) {
    throw Failure(
        ExitCode::denied,
        text("an ACL hides {}{}. To list everything, log in with --digest-file or --sasl-file",
             printable(first_denied_), denied_ > 1 ? text(" and {} more", denied_ - 1) : ""));
  }
}

}  // namespace covey::cli
