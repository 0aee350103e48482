#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "core/base/time.hpp"
#include "core/tree/tree.hpp"

namespace covey::admin {

// The nodes that score highest by one measure.
class TopNodes {
 public:
  using ScoreFunction = std::size_t (*)(const tree::Node&);
  using Entries = std::set<std::pair<std::size_t, tree::Slot>, std::greater<>>;

  static constexpr std::size_t kCapacity = 50;  // More than are shown, because ACLs hide some.

  explicit TopNodes(ScoreFunction measure) : score_(measure) {}

  void offer(const tree::Node& node, tree::Slot slot);

  [[nodiscard]] std::size_t score(const tree::Node& node) const { return score_(node); }
  [[nodiscard]] const Entries& entries() const { return entries_; }
  [[nodiscard]] std::size_t highest() const {
    return entries_.empty() ? 0 : entries_.begin()->first;
  }

 private:
  ScoreFunction score_;
  Entries entries_;
};

// The first paths in order, up to a limit.
struct PathSet {
  std::set<std::string, std::less<>> paths;
  bool is_complete = true;

  void offer(BytesView path);
};

std::size_t data_score(const tree::Node& node);
std::size_t children_score(const tree::Node& node);
std::size_t sequence_score(const tree::Node& node);

// Where to look, whoever may see it. An answer reads those places afresh, through the ACLs.
struct ScanResult {
  TopNodes largest{data_score};
  TopNodes widest{children_score};
  TopNodes sequences{sequence_score};
  PathSet locks;
  PathSet services;
};

// Walks the tree a slice at a time, and only while somebody is asking for the findings.
class TreeScanner {
 public:
  static constexpr std::uint32_t kNodesPerSlice = 4096;

  // Begins a walk unless one is under way or was lately. A small tree is done on return.
  void refresh(const tree::Tree& tree, Duration uptime);
  // The tree may have changed in any way since the last call.
  void advance(const tree::Tree& tree);
  [[nodiscard]] bool is_scanning() const { return partial_result_.has_value(); }

  // Of the last whole walk; nothing before the first.
  [[nodiscard]] const std::optional<ScanResult>& result() const { return result_; }

 private:
  std::optional<ScanResult> partial_result_;
  std::optional<ScanResult> result_;
  std::uint32_t next_slot_ = 0;
  Duration next_scan_at_{};
};

}  // namespace covey::admin
