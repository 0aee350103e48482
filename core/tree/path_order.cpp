#include "core/tree/path_order.hpp"

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <span>

namespace covey::tree {
namespace {

// Comparing two nodes misses the processor's caches. So each pass sorts by eight bytes that it has
// copied from each path, and leaves ties to another pass.
struct SortItem {
  std::uint64_t key;
  const Node* node;
};

// Paths can be made so that each pass settles only one of them. Comparing nodes is then quicker.
constexpr int kMaxSortPasses = 6;

// Returns how many leading bytes two paths share, up to `most`. They must share `known` bytes.
std::size_t shared_length(const Node& one, const Node& other, std::size_t known,
                          std::size_t most = BytesView::npos) {
  if (one.parent() == other.parent()) {
    known = std::min(most, std::max(known, one.parent_path().size()));
  }
  for (;;) {
    const BytesView ours = one.path_piece(known).substr(0, most - known);
    const BytesView theirs = other.path_piece(known).substr(0, ours.size());
    if (theirs.empty() || !ours.starts_with(theirs)) {
      return known + (std::ranges::mismatch(ours, theirs).in1 - ours.begin());
    }
    known += theirs.size();
  }
}

std::uint64_t sort_key(const Node& node, std::size_t offset) {
  std::array<char, sizeof(std::uint64_t)> bytes{};
  const std::size_t first = node.path_piece(offset).copy(bytes.data(), bytes.size());
  node.path_piece(offset + first).copy(bytes.data() + first, bytes.size() - first);
  return boost::endian::load_big_u64(reinterpret_cast<const unsigned char*>(bytes.data()));
}

// All the paths share their first `known` bytes.
void sort_items(const Tree& tree, std::span<SortItem> items, std::size_t known, int pass) {
  if (items.size() < 2) {
    return;
  }
  tree.count(cost::of(items.size(), cost::kLookup));
  if (pass == kMaxSortPasses) {
    std::ranges::sort(items, [&tree, known](const SortItem& one, const SortItem& other) {
      const std::size_t shared = shared_length(*one.node, *other.node, known);
      tree.count(cost::kVisit);
      return one.node->path_piece(shared) < other.node->path_piece(shared);
    });
    return;
  }
  std::size_t shared = BytesView::npos;
  for (const SortItem& item : items.subspan(1)) {
    shared = shared_length(*items.front().node, *item.node, known, shared);
  }
  for (SortItem& item : items) {
    item.key = sort_key(*item.node, shared);
  }
  boost::sort::pdqsort_branchless(items.begin(), items.end(),
                                  [](SortItem one, SortItem other) { return one.key < other.key; });
  for (auto tie = items.begin(); tie != items.end();) {
    const auto end = std::find_if(tie, items.end(),
                                  [tie](const SortItem& item) { return item.key != tie->key; });
    sort_items(tree, {tie, end}, shared, pass + 1);
    tie = end;
  }
}

}  // namespace

std::vector<const Node*> in_path_order(const Tree& tree, const std::vector<Slot>& slots) {
  std::vector<SortItem> items;
  items.reserve(slots.size());
  for (const Slot slot : slots) {
    items.push_back({0, tree.in_slot(slot)});
  }
  sort_items(tree, items, 0, 0);
  std::vector<const Node*> nodes(items.size());
  std::ranges::transform(items, nodes.begin(), &SortItem::node);
  return nodes;
}

}  // namespace covey::tree
