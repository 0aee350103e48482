#pragma once

#include <boost/unordered/unordered_map.hpp>
#include <cstddef>
#include <vector>

#include "core/tree/sorted_names.hpp"
#include "core/tree/tree.hpp"

namespace covey::tree {

// Sorted lists of a node's children, and of a session's ephemeral nodes. They are not replicated.
//
// A list exists only while clients read it, so other nodes pay nothing. The first reader builds it
// in steps. The tree reports each change from the first step on, so a finished list is exact.
class Listings {
 public:
  explicit Listings(const Tree& tree) : tree_(tree) {}

  // Each of these goes on building its list and subtracts the cost from `budget`. It always makes
  // some progress. It returns null if the budget ends before the list does.
  const SortedNames* children(const Node& parent, Work& budget);
  // The list holds the paths that start with `prefix`. A session has one list at a time.
  const SortedNames* ephemerals(SessionId owner, BytesView prefix, Work& budget);

  [[nodiscard]] bool empty() const { return by_parent_.empty() && by_owner_.empty(); }
  // Drops the lists that nobody has asked for since the last call. Returns their size in bytes.
  std::size_t drop_unused();

  // The tree calls these three.
  void node_created(const Node& node, BytesView path);
  void before_removal(const Node& node, BytesView path);
  void session_ended(SessionId owner) { by_owner_.erase(owner); }

 private:
  struct Children {
    SortedNames names;
    // The build follows the list of siblings from here. New children join that list at its head.
    const Node* unvisited = nullptr;
    bool was_used = true;
  };
  struct Ephemerals {
    SortedNames names;
    Bytes prefix;
    std::vector<Slot> unvisited;  // Any of these may have been vacated or used again since.
    bool was_used = true;
  };

  // Returns the list that an ephemeral node belongs in, if there is one.
  SortedNames* owners_list(const Node& node, BytesView path);

  const Tree& tree_;
  boost::unordered_map<const Node*, Children> by_parent_;
  boost::unordered_map<SessionId, Ephemerals> by_owner_;
};

}  // namespace covey::tree
