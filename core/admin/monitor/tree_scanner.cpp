#include "core/admin/monitor/tree_scanner.hpp"

#include <algorithm>
#include <iterator>

#include "core/admin/ui/locks.hpp"
#include "core/admin/ui/services.hpp"
#include "core/base/limits.hpp"

namespace covey::admin {
namespace {

constexpr std::size_t kMostPlaces = 1000;
constexpr std::size_t kLongestPlace = kKiB;
// A million nodes are walked at most every six seconds.
constexpr Milliseconds kRestPerSlice{25};

void examine(const tree::Node& node, tree::Slot slot, ScanResult& findings) {
  findings.largest.offer(node, slot);
  findings.widest.offer(node, slot);
  findings.sequences.offer(node, slot);
  if (is_lock_contender(node)) {
    findings.locks.offer(node.parent_path());
  } else if (is_service_instance(node)) {
    findings.services.offer(node.parent_path());
  }
}

}  // namespace

std::size_t data_score(const tree::Node& node) {
  return node.data_length();
}

std::size_t children_score(const tree::Node& node) {
  return node.child_count();
}

std::size_t sequence_score(const tree::Node& node) {
  return node.attributes().children_created;
}

void TopNodes::offer(const tree::Node& node, tree::Slot slot) {
  const std::size_t score = score_(node);
  if (score > (entries_.size() < kCapacity ? 0 : entries_.rbegin()->first)) {
    entries_.emplace(score, slot);
    if (entries_.size() > kCapacity) {
      entries_.erase(std::prev(entries_.end()));
    }
  }
}

void PathSet::offer(BytesView path) {
  if (path.size() > kLongestPlace) {
    is_complete = false;
  } else if (!paths.contains(path)) {
    paths.emplace(path);
    if (paths.size() > kMostPlaces) {
      paths.erase(std::prev(paths.end()));
      is_complete = false;
    }
  }
}

void TreeScanner::refresh(const tree::Tree& tree, Duration uptime) {
  if (is_scanning() || uptime < next_scan_at_) {
    return;
  }
  partial_result_ = ScanResult{};
  next_slot_ = 0;
  next_scan_at_ = uptime + (tree.slot_count() / kNodesPerSlice * kRestPerSlice);
  advance(tree);
}

void TreeScanner::advance(const tree::Tree& tree) {
  if (!is_scanning()) {
    return;
  }
  for (const auto end = std::min(next_slot_ + kNodesPerSlice, tree.slot_count()); next_slot_ < end;
       ++next_slot_) {
    if (const tree::Node* node = tree.in_slot(tree::Slot{next_slot_})) {
      examine(*node, tree::Slot{next_slot_}, *partial_result_);
    }
  }
  if (next_slot_ >= tree.slot_count()) {
    result_ = std::exchange(partial_result_, std::nullopt);
  }
}

}  // namespace covey::admin
