#include "core/tree/quota.hpp"

#include <algorithm>

#include "core/base/limits.hpp"
#include "core/base/parse.hpp"
#include "core/base/text.hpp"
#include "core/protocol/path.hpp"

namespace covey::tree {
namespace {

constexpr BytesView kQuotas = "/zookeeper/quota";
constexpr BytesView kLimits = "zookeeper_limits";
constexpr BytesView kStats = "zookeeper_stats";

Bytes path_of(BytesView root, BytesView name) {
  return text("{}{}/{}", kQuotas, root, name);
}

// The text looks like "count=5,bytes=9=;byteHardLimit=7;countHardLimit=3", with the stray "=". Any
// client may write it, so each number is capped to keep sums from overflowing.
std::int64_t number_in(const Node& node, BytesView key, std::int64_t otherwise) {
  constexpr std::int64_t kLargest = 1'000'000'000'000'000'000;
  for (const BytesView group : split(node.data().value_or("").substr(0, kKiB), ';')) {
    for (const BytesView setting : split(group, ',')) {
      if (const auto sides = split(setting, '='); sides.size() > 1 && sides.front() == key) {
        return std::clamp(parse_number<std::int64_t>(sides[1]).value_or(otherwise), -kLargest,
                          kLargest);
      }
    }
  }
  return otherwise;
}

}  // namespace

bool QuotaLimits::is_exceeded_by(Usage before, Usage change) const {
  const Usage after = before + change;
  return (change.count > 0 && max.count >= 0 && after.count > max.count) ||
         (change.bytes > 0 && max.bytes >= 0 && after.bytes > max.bytes);
}

std::optional<Quota> quota_for(const Tree& tree, BytesView path) {
  const Node* quotas = tree.find(kQuotas);
  if (quotas == nullptr || quotas->child_count() == 0 || path.starts_with(kQuotas)) {
    return std::nullopt;
  }
  for (BytesView root = path; root != "/"; root = protocol::parent_of(root)) {
    const Node* limits = tree.find(path_of(root, kLimits));
    if (const Node* stats = limits != nullptr ? tree.find(path_of(root, kStats)) : nullptr) {
      return Quota{
          .root = root,
          .usage = {number_in(*stats, "count", 0), number_in(*stats, "bytes", 0)},
          .soft = {{number_in(*limits, "count", -1), number_in(*limits, "bytes", -1)}},
          .hard = {{number_in(*limits, "countHardLimit", -1),
                    number_in(*limits, "byteHardLimit", -1)}},
      };
    }
  }
  return std::nullopt;
}

void record_usage(Tree& tree, BytesView root, Usage usage) {
  tree.overwrite(path_of(root, kStats), text("count={},bytes={}", usage.count, usage.bytes));
}

void initialize_quota_stats(Tree& tree, BytesView created) {
  if (!created.starts_with(kQuotas) || protocol::name_of(created) != kStats ||
      !created.substr(kQuotas.size()).starts_with('/')) {
    return;
  }
  const BytesView root = protocol::parent_of(created).substr(kQuotas.size());
  Usage usage;
  if (const Node* top = tree.find(root)) {
    tree.for_each_in_subtree(
        *top, [&usage](const Node& node) { usage = usage + usage_of(node.data_length()); });
  }
  record_usage(tree, root, usage);
}

}  // namespace covey::tree
