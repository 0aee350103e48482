#include "core/tree/listings.hpp"

#include "core/tree/shrink.hpp"

namespace covey::tree {
namespace {

// Calls `step`, which returns its cost, until `is_done` or until the budget has been spent.
template <typename IsDone, typename Step>
bool build_listing(const Tree& tree, Work& budget, IsDone is_done, Step step) {
  while (!is_done()) {
    const Work work = step();
    tree.count(work);
    budget -= work;
    if (budget <= Work{}) {
      break;
    }
  }
  return is_done();
}

}  // namespace

const SortedNames* Listings::children(const Node& parent, Work& budget) {
  const auto [found, is_new] = by_parent_.try_emplace(&parent);
  Children& list = found->second;
  list.was_used = true;
  if (is_new) {
    list.unvisited = tree_.first_child(parent);
  }
  const auto add_next = [&] {
    const Node& child = *list.unvisited;
    list.unvisited = tree_.next_sibling(child);
    return list.names.insert(child.name());
  };
  const auto is_done = [&list] { return list.unvisited == nullptr; };
  return build_listing(tree_, budget, is_done, add_next) ? &list.names : nullptr;
}

const SortedNames* Listings::ephemerals(SessionId owner, BytesView prefix, Work& budget) {
  const auto [found, is_new] = by_owner_.try_emplace(owner);
  Ephemerals& list = found->second;
  if (is_new || list.prefix != prefix) {
    list = {.prefix = Bytes{prefix}, .unvisited = tree_.ephemeral_slots(owner)};
  }
  list.was_used = true;
  const auto add_next = [&] {
    const Node* node = tree_.in_slot(list.unvisited.back());
    list.unvisited.pop_back();
    if (node == nullptr || node->attributes().owner() != owner) {
      return cost::kLookup;
    }
    const Bytes path = node->path();
    return cost::kLookup +
           (path.starts_with(prefix) ? list.names.insert(path) : cost::of_bytes(path.size()));
  };
  const auto is_done = [&list] { return list.unvisited.empty(); };
  return build_listing(tree_, budget, is_done, add_next) ? &list.names : nullptr;
}

std::size_t Listings::drop_unused() {
  std::size_t bytes = 0;
  const auto drop_from = [&](auto& lists) {
    tree_.count(cost::of(lists.size(), cost::kLookup));
    boost::unordered::erase_if(lists, [&bytes](auto& entry) {
      const bool is_unused = !std::exchange(entry.second.was_used, false);
      bytes += is_unused ? entry.second.names.encoded_bytes() : 0;
      return is_unused;
    });
    shrink_if_sparse(lists);
  };
  drop_from(by_parent_);
  drop_from(by_owner_);
  tree_.count(cost::of_bytes(bytes / 8));  // Freeing a chunk is much quicker than copying it.
  return bytes;
}

void Listings::node_created(const Node& node, BytesView path) {
  if (empty()) {
    return;
  }
  if (const auto siblings = by_parent_.find(node.parent()); siblings != by_parent_.end()) {
    tree_.count(siblings->second.names.insert(node.name()));
  }
  if (SortedNames* owned = owners_list(node, path)) {
    tree_.count(owned->insert(path));
  }
}

void Listings::before_removal(const Node& node, BytesView path) {
  if (empty()) {
    return;
  }
  by_parent_.erase(&node);
  if (const auto found = by_parent_.find(node.parent()); found != by_parent_.end()) {
    Children& siblings = found->second;
    tree_.count(siblings.names.erase(node.name()));
    if (siblings.unvisited == &node) {
      siblings.unvisited = tree_.next_sibling(node);
    }
  }
  if (SortedNames* owned = owners_list(node, path)) {
    tree_.count(owned->erase(path));
  }
}

SortedNames* Listings::owners_list(const Node& node, BytesView path) {
  const auto found = by_owner_.find(node.attributes().owner());
  return found != by_owner_.end() && path.starts_with(found->second.prefix) ? &found->second.names
                                                                            : nullptr;
}

}  // namespace covey::tree
