#pragma once

// Quotas are ordinary nodes. For a quota on /a, a client writes /zookeeper/quota/a/zookeeper_limits
// and creates its sibling zookeeper_stats, which the server then keeps up to date.

#include <cstdint>
#include <optional>

#include "core/tree/tree.hpp"

namespace covey::tree {

struct Usage {
  std::int64_t count = 0;
  std::int64_t bytes = 0;

  Usage operator+(const Usage& other) const { return {count + other.count, bytes + other.bytes}; }
  Usage operator-() const { return {-count, -bytes}; }
  bool operator==(const Usage&) const = default;
};

// Returns the usage of one node.
constexpr Usage usage_of(std::size_t data_length) {
  return {1, static_cast<std::int64_t>(data_length)};
}

// A negative limit means no limit.
struct QuotaLimits {
  Usage max{-1, -1};

  // Only growth can exceed a limit, so a subtree that is over its limit can always shrink.
  [[nodiscard]] bool is_exceeded_by(Usage before, Usage change) const;
};

struct Quota {
  BytesView root;  // A prefix of the path that was given to quota_for().
  Usage usage;
  QuotaLimits soft;
  QuotaLimits hard;
};

// Returns the nearest quota on `path` or above it.
std::optional<Quota> quota_for(const Tree& tree, BytesView path);
void record_usage(Tree& tree, BytesView root, Usage usage);
// Fills in a zookeeper_stats node that has just been created, and ignores any other node.
void initialize_quota_stats(Tree& tree, BytesView created);

}  // namespace covey::tree
