#include "core/server/clients/name_list.hpp"

#include <algorithm>
#include <vector>

#include "core/base/codec.hpp"
#include "core/protocol/page.hpp"

namespace covey::server {
namespace {

// A multi_read can list a million names in short lists. It then needs an index for nearly each.
bool needs_index(const tree::Node& parent, std::size_t names_in_request) {
  constexpr std::size_t kMinInLargeRequest = 4;
  return parent.child_count() >= (names_in_request > NameList::kMaxQuickNames
                                      ? kMinInLargeRequest
                                      : NameList::kMinIndexedNames);
}

// Returns null if the names must be read from the nodes. A write's commit can force out a listing
// before its index is ready. Building the index takes about ten times as long as a walk, so such a
// listing spends only the time of one walk on it.
const tree::SortedNames* index_of(const tree::Tree& tree, const tree::Node& parent,
                                  std::size_t names_in_request) {
  Work budget = cost::of(parent.child_count(), cost::kVisit);
  return needs_index(parent, names_in_request) ? tree.listings().children(parent, budget) : nullptr;
}

}  // namespace

std::size_t count_children(std::span<const tree::Node* const> parents) {
  std::size_t count = 0;
  for (const tree::Node* parent : parents) {
    count += parent->child_count();
  }
  return count;
}

bool NameList::prepare(const tree::Tree& tree, std::span<const tree::Node* const> parents,
                       Work budget) {
  const std::size_t names = count_children(parents);
  return std::ranges::all_of(parents, [&](const tree::Node* parent) {
    return !needs_index(*parent, names) || tree.listings().children(*parent, budget) != nullptr;
  });
}

bool NameList::prepare(const tree::Tree& tree, SessionId owner, BytesView prefix, Work budget) {
  return tree.ephemeral_count_of(owner) < kMinIndexedNames ||
         tree.listings().ephemerals(owner, prefix, budget) != nullptr;
}

NameList NameList::children(const tree::Tree& tree, const tree::Node& parent,
                            std::size_t names_in_request) {
  NameList list;
  if (const tree::SortedNames* index = index_of(tree, parent, names_in_request)) {
    list.indexed_ = index->page();
  } else {
    list.indexed_.count = parent.child_count();
    Packer packer(list.copied_);
    tree.for_each_child(parent, [&packer](const tree::Node& child) { packer.put(child.name()); });
    packer.flush();
  }
  return list;
}

NameList NameList::page(const tree::Tree& tree, const tree::Node& parent,
                        const protocol::ChildrenPageRequest& request) {
  if (const tree::SortedNames* index = index_of(tree, parent, 0)) {
    NameList list;
    list.indexed_ = index->page(request.after, request.max_names);
    return list;
  }
  std::vector<BytesView> names;
  tree.for_each_child(parent, [&names](const tree::Node& child) { names.push_back(child.name()); });
  const bool has_more = protocol::trim_to_page(names, request);
  NameList list = copy_of(names);
  list.indexed_.has_more = has_more;
  return list;
}

NameList NameList::ephemerals(const tree::Tree& tree, SessionId owner, BytesView prefix) {
  if (tree.ephemeral_count_of(owner) >= kMinIndexedNames) {
    Work unlimited = Work::max();
    NameList list;
    list.indexed_ = tree.listings().ephemerals(owner, prefix, unlimited)->page();
    return list;
  }
  std::vector<Bytes> paths = tree.ephemerals_of(owner);
  std::erase_if(paths, [prefix](const Bytes& path) { return !path.starts_with(prefix); });
  return copy_of(paths);
}

template <typename Names>
NameList NameList::copy_of(const Names& names) {
  NameList list;
  list.indexed_.count = static_cast<std::uint32_t>(names.size());
  for (const BytesView name : names) {
    Writer(list.copied_).write(name);
  }
  return list;
}

void NameList::append_to(Bytes& out) const {
  out.reserve(out.size() + encoded_size() + kSpareBytes);
  Writer(out).write(indexed_.count);
  for (const BytesView piece : indexed_.encoded) {
    out.append(piece);
  }
  out.append(copied_);
}

}  // namespace covey::server
