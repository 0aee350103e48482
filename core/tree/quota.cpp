#include "core/tree/quota.hpp"

#include <algorithm>
#include <array>

#include "core/base/limits.hpp"
#include "core/base/parse.hpp"
#include "core/base/text.hpp"
#include "core/protocol/path.hpp"
#include "core/tree/shrink.hpp"

namespace covey::tree {
namespace {

constexpr BytesView kQuotas = "/zookeeper/quota";
constexpr BytesView kLimits = "zookeeper_limits";
constexpr BytesView kStats = "zookeeper_stats";

Bytes path_of(BytesView root, BytesView name) {
  return text("{}{}/{}", kQuotas, root, name);
}

// Returns the root of the quota, if `path` is one of a quota's two nodes.
std::optional<BytesView> root_of(BytesView path) {
  if (!path.starts_with(kQuotas) || !path.substr(kQuotas.size()).starts_with('/')) {
    return std::nullopt;
  }
  const BytesView name = protocol::name_of(path);
  return name == kLimits || name == kStats
             ? std::optional(protocol::parent_of(path).substr(kQuotas.size()))
             : std::nullopt;
}

// Any client may write the numbers, so they are capped to keep sums from overflowing.
Usage capped(Usage usage) {
  constexpr std::int64_t kLargest = 1'000'000'000'000'000'000;
  return {std::clamp(usage.count, -kLargest, kLargest),
          std::clamp(usage.bytes, -kLargest, kLargest)};
}

// The text looks like "count=5,bytes=9=;byteHardLimit=7;countHardLimit=3", with the stray "=". This
// returns the first two numbers, and then the hard limits. Only a key's first setting counts.
std::pair<Usage, Usage> numbers_in(const Tree& tree, const Node& node, std::int64_t otherwise) {
  constexpr std::array<BytesView, 4> kKeys{"count", "bytes", "countHardLimit", "byteHardLimit"};
  std::array<std::optional<std::int64_t>, kKeys.size()> numbers;
  BytesView rest = node.data().value_or("").substr(0, kKiB);
  tree.count(cost::kLookup + cost::of_bytes(8 * rest.size()));
  while (!rest.empty()) {
    const BytesView setting(
        rest.begin(), std::ranges::find_if(rest, [](char c) { return c == ';' || c == ','; }));
    rest.remove_prefix(std::min(rest.size(), setting.size() + 1));
    const std::size_t equals = setting.find('=');
    if (equals == BytesView::npos) {
      continue;
    }
    const auto key = static_cast<std::size_t>(
        std::ranges::find(kKeys, trimmed(setting.substr(0, equals))) - kKeys.begin());
    if (key < kKeys.size() && !numbers.at(key)) {
      const BytesView value = setting.substr(equals + 1);
      numbers.at(key) =
          parse_number<std::int64_t>(trimmed(value.substr(0, value.find('=')))).value_or(otherwise);
    }
  }
  const auto number = [&](std::size_t key) { return numbers.at(key).value_or(otherwise); };
  return {capped({number(0), number(1)}), capped({number(2), number(3)})};
}

void record_usage(Tree& tree, BytesView root, Usage usage) {
  tree.count(cost::kRequest);
  tree.overwrite(path_of(root, kStats), text("count={},bytes={}", usage.count, usage.bytes));
}

}  // namespace

bool QuotaLimits::is_exceeded_by(Usage before, Usage change) const {
  const Usage after = before + change;
  return (change.count > 0 && max.count >= 0 && after.count > max.count) ||
         (change.bytes > 0 && max.bytes >= 0 && after.bytes > max.bytes);
}

void Quotas::load() {
  if (const Node* top = tree_.find(kQuotas)) {
    tree_.for_each_in_subtree(*top, [this](const Node& node) {
      if (node.name() == kStats) {
        after_change(node.path());
      }
    });
  }
}

std::optional<Quota> Quotas::nearest(BytesView path) const {
  const Entry* entry = find_nearest(path);
  return entry != nullptr ? std::optional(entry->quota) : std::nullopt;
}

std::optional<Quota> Quotas::charge(BytesView path, Usage change) {
  Entry* const entry = change == Usage{} ? nullptr : find_nearest(path);
  if (entry == nullptr) {
    return std::nullopt;
  }
  const Quota before = entry->quota;
  if (!std::exchange(entry->unsaved, before.usage + change)) {
    unsaved_.push_back(entry);
  }
  entry->quota.usage = capped(*entry->unsaved);
  return before;
}

void Quotas::save() {
  for (Entry* entry : unsaved_) {
    record_usage(tree_, entry->quota.root, *std::exchange(entry->unsaved, std::nullopt));
  }
  unsaved_.clear();
}

void Quotas::before_change(BytesView path) {
  const auto root = root_of(path);
  if (!root) {
    return;
  }
  save();
  if (const auto found = by_root_.find(*root); found != by_root_.end()) {
    by_root_.erase(found);
    shrink_if_sparse(by_root_);
    if (--root_lengths_.at(root->size()) == 0) {
      root_lengths_.erase(root->size());
    }
    last_parent_.clear();
  }
}

void Quotas::after_change(BytesView path) {
  const auto root = root_of(path);
  if (!root || root->empty()) {  // The tree's own root cannot have a quota.
    return;
  }
  const Node* limits = tree_.find(path_of(*root, kLimits));
  const Node* stats = tree_.find(path_of(*root, kStats));
  if (limits == nullptr || stats == nullptr) {
    return;
  }
  const auto [soft, hard] = numbers_in(tree_, *limits, -1);
  auto& [stored_root, entry] = *by_root_.try_emplace(Bytes{*root}).first;
  entry.quota = {stored_root, numbers_in(tree_, *stats, 0).first, {soft}, {hard}};
  ++root_lengths_[root->size()];
  last_parent_.clear();
}

Quotas::Entry* Quotas::find_nearest(BytesView path) const {
  if (by_root_.empty() || path.starts_with(kQuotas)) {
    return nullptr;
  }
  tree_.count(cost::kVisit);
  if (Entry* own = find_longest_root(path, path.size())) {
    return own;
  }
  if (const BytesView parent = protocol::parent_of(path); parent != last_parent_) {
    last_parent_ = parent;
    last_parents_entry_ = find_longest_root(parent, 0);
  }
  return last_parents_entry_;
}

Quotas::Entry* Quotas::find_longest_root(BytesView path, std::size_t min_length) const {
  for (auto next = root_lengths_.lower_bound(path.size());
       next != root_lengths_.end() && next->first >= min_length; ++next) {
    const std::size_t length = next->first;
    tree_.count(cost::kVisit);
    if (length == path.size() || path[length] == '/') {
      tree_.count(cost::kVisit + cost::of_bytes(length));
      if (const auto found = by_root_.find(path.substr(0, length)); found != by_root_.end()) {
        return &found->second;
      }
    }
  }
  return nullptr;
}

void initialize_quota_stats(Tree& tree, BytesView created) {
  if (const auto root = root_of(created); root && protocol::name_of(created) == kStats) {
    const Node* top = tree.find(*root);
    record_usage(tree, *root, top != nullptr ? top->subtree_usage() : Usage{});
  }
}

}  // namespace covey::tree
