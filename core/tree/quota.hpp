#pragma once

// Quotas are ordinary nodes. For a quota on /a, a client writes /zookeeper/quota/a/zookeeper_limits
// and creates its sibling zookeeper_stats, which the server then keeps up to date.

#include <boost/unordered/unordered_map.hpp>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "core/base/hash.hpp"
#include "core/tree/tree.hpp"

namespace covey::tree {

// A negative limit means no limit.
struct QuotaLimits {
  Usage max{-1, -1};

  // Only growth can exceed a limit, so a subtree that is over its limit can always shrink.
  [[nodiscard]] bool is_exceeded_by(Usage before, Usage change) const;
};

struct Quota {
  BytesView root;
  Usage usage;
  QuotaLimits soft;
  QuotaLimits hard;
};

// What the quota nodes say, parsed and indexed by root. The nodes remain the replicated record.
class Quotas {
 public:
  explicit Quotas(Tree& tree) : tree_(tree) {}

  // Reads all the quota nodes of a restored tree.
  void load();

  // Returns the nearest quota on `path` or above it.
  [[nodiscard]] std::optional<Quota> nearest(BytesView path) const;
  // Counts a change against the nearest quota, and returns that quota as it was before.
  std::optional<Quota> charge(BytesView path, Usage change);
  // Writes the charges to the zookeeper_stats nodes. Call this at the end of each transaction.
  void save();

  // Call this before any node is created, written or removed.
  void before_change(BytesView path);
  // Call this after any node has been created or written.
  void after_change(BytesView path);

 private:
  struct Entry {
    Quota quota;
    std::optional<Usage> unsaved;
  };

  [[nodiscard]] Entry* find_nearest(BytesView path) const;
  [[nodiscard]] Entry* find_longest_root(BytesView path, std::size_t min_length) const;

  Tree& tree_;
  mutable boost::unordered_map<Bytes, Entry, BytesHash, std::equal_to<>> by_root_;
  // How many roots have each length, longest first. No other prefix of a path is looked up.
  std::map<std::size_t, std::size_t, std::greater<>> root_lengths_;
  std::vector<Entry*> unsaved_;
  // Siblings often change together, so the result for the last parent is kept.
  mutable Bytes last_parent_;
  mutable Entry* last_parents_entry_ = nullptr;
};

// Fills in a zookeeper_stats node that has just been created, and ignores any other node.
void initialize_quota_stats(Tree& tree, BytesView created);

}  // namespace covey::tree
