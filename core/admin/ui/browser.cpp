#include "core/admin/ui/browser.hpp"

#include <algorithm>
#include <vector>

#include "core/base/crypto.hpp"
#include "core/base/text.hpp"
#include "core/protocol/path.hpp"
#include "core/recipes/names.hpp"

namespace covey::admin {
namespace {

using tree::Node;
using Nodes = std::vector<const Node*>;

constexpr std::size_t kPageSize = 100;
constexpr std::size_t kMaxSortedChildren = 10'000;  // Each page costs a pass over all children.
constexpr std::size_t kMaxSortedBytes = 4 * kMiB;
constexpr std::size_t kMaxDataShown = 64 * kKiB;

std::string_view kind_of(const Node& node) {
  switch (node.attributes().kind) {
    case tree::NodeKind::ephemeral: return "ephemeral";
    case tree::NodeKind::container: return "container";
    case tree::NodeKind::ttl: return "ttl";
    default: return "persistent";
  }
}

bool is_quick_to_sort(const tree::Tree& tree, const Node& parent) {
  if (parent.child_count() > kMaxSortedChildren) {
    return false;
  }
  std::size_t bytes = 0;
  tree.for_each_child(parent, [&bytes](const Node& child) { bytes += child.name().size(); });
  return bytes <= kMaxSortedBytes;
}

// next_by_name() and next_as_stored() return one node more than a page, except for the last page.
Nodes next_by_name(const tree::Tree& tree, const Node& parent, BytesView after) {
  Nodes children;
  tree.for_each_child(parent, [&](const Node& child) {
    if (child.name() > after) {
      children.push_back(&child);
    }
  });
  Nodes page(std::min(children.size(), kPageSize + 1));
  std::ranges::partial_sort_copy(children, page, {}, &Node::name, &Node::name);
  return page;
}

// If the child named `after` has been deleted, the list starts again from the first child.
Nodes next_as_stored(const tree::Tree& tree, const Node& parent, BytesView after) {
  const bool is_name = !after.empty() && after.find('/') == BytesView::npos;
  const Node* const last = is_name ? tree.find(recipes::join(parent.path(), after)) : nullptr;
  Nodes page;
  for (const Node* child = last == nullptr ? tree.first_child(parent) : tree.next_sibling(*last);
       child != nullptr && page.size() <= kPageSize; child = tree.next_sibling(*child)) {
    page.push_back(child);
  }
  return page;
}

// The right to list a node reveals only its children's names. The rest needs each child's own ACL.
Json describe_child(const Node& child, AclFilteredView& view) {
  JsonObject entry{{"name", child.name()}};
  if (view.may_read(child)) {
    entry["kind"] = kind_of(child);
    entry["bytes"] = child.data_length();
    entry["children"] = child.child_count();
  }
  return entry;
}

Json describe_children(const Node& parent, BytesView after, AclFilteredView& view) {
  const bool is_sorted = is_quick_to_sort(view.tree(), parent);
  const Nodes next = (is_sorted ? next_by_name : next_as_stored)(view.tree(), parent, after);
  JsonArray items;
  while (items.size() < std::min(next.size(), kPageSize) &&
         (items.empty() || !view.over_budget())) {
    items.push_back(describe_child(*next[items.size()], view));
  }
  return JsonObject{{"items", items}, {"more", items.size() < next.size()}, {"sorted", is_sorted}};
}

Json describe(const protocol::Stat& stat) {
  return JsonObject{{"czxid", hex_of(stat.czxid)},
                    {"mzxid", hex_of(stat.mzxid)},
                    {"pzxid", hex_of(stat.pzxid)},
                    {"ctime", raw(stat.ctime)},
                    {"mtime", raw(stat.mtime)},
                    {"version", stat.version},
                    {"cversion", stat.cversion},
                    {"aversion", stat.aversion},
                    {"owner", hex_of(stat.ephemeral_owner)},
                    {"bytes", stat.data_length},
                    {"children", stat.num_children}};
}

// A password's hash is never shown, even if the ACL lets anyone read it.
Json describe(tree::Acl acl) {
  JsonArray entries;
  for (const auto& [permissions, scheme, id] : acl.entries()) {
    entries.push_back(JsonObject{{"scheme", scheme},
                                 {"id", scheme == "digest" ? id.substr(0, id.find(':')) : id},
                                 {"permissions", permissions}});
  }
  return entries;
}

}  // namespace

HttpResponse describe_node(const HttpRequest& request, AclFilteredView view) {
  const std::string path = request.parameter("path").value_or("");
  if (const auto problem = protocol::path_problem(path)) {
    return HttpResponse::error(HttpStatus::bad_request, text("The path {}.", *problem));
  }
  const Node* const node = view.tree().find(path);
  if (node == nullptr) {
    return HttpResponse::error(HttpStatus::not_found, "There is no such node.");
  }
  if (!view.may_read(*node)) {
    return HttpResponse::error(HttpStatus::forbidden,
                               "This node's ACL does not let an anonymous client read it.");
  }
  const DataView data = node->data();
  return HttpResponse::json(
      HttpStatus::ok,
      JsonObject{
          {"path", path},
          {"kind", kind_of(*node)},
          {"stat", describe(node->stat())},
          {"acl", describe(view.tree().acl_of(*node))},
          {"data", data ? Json(base64(data->substr(0, kMaxDataShown))) : Json()},
          {"children", describe_children(*node, request.parameter("after").value_or(""), view)},
      });
}

}  // namespace covey::admin
