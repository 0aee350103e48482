#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/work.hpp"
#include "core/tree/acl_table.hpp"
#include "core/tree/node.hpp"

namespace covey::tree {

// The znodes, with their indexes. The tree checks no permissions or versions: rules.hpp does that.
class Tree {
 public:
  Tree();
  Tree(const Tree&) = delete;  // The index points back at its tree.
  Tree& operator=(const Tree&) = delete;
  ~Tree() = default;

  struct NodeAndParent {
    const Node& node;
    const Node& parent;
  };

  [[nodiscard]] const Node* find(BytesView path) const;
  [[nodiscard]] Acl acl_of(const Node& node) const { return acls_[node.acl_]; }
  [[nodiscard]] std::size_t size() const { return slot_count_ - vacant_.size(); }
  [[nodiscard]] std::size_t ephemeral_count() const { return ephemeral_count_; }
  [[nodiscard]] std::size_t data_bytes() const { return data_bytes_; }
  // Returns the sum of digest_of() over all nodes, which each change keeps up to date.
  [[nodiscard]] std::uint64_t digest() const { return digest_; }
  [[nodiscard]] std::uint64_t digest_of(const Node& node, BytesView path) const;

  // The tree counts the work of its own look-ups, walks and changes, so no caller can leave it out.
  // This returns the work since the last call.
  Work take_work() const { return std::exchange(work_, {}); }

  // These two return sorted paths.
  [[nodiscard]] std::vector<Bytes> ephemerals_of(SessionId owner) const;
  [[nodiscard]] std::vector<Bytes> reapable_nodes(WallTime now) const;

  [[nodiscard]] std::size_t ephemeral_count_of(SessionId owner) const;
  // The nodes come in no particular order.
  void for_each_ephemeral(SessionId owner, const std::function<void(const Node&)>& visit) const;

  template <typename Visitor>
  void for_each_child(const Node& parent, Visitor visit) const {
    for (Slot slot = parent.first_child(); slot != kNoSlot; slot = at(slot).next_sibling_) {
      visit(at(slot));
    }
  }

  // Visits `top` and all its descendants, each parent before its children.
  template <typename Visitor>
  void for_each_in_subtree(const Node& top, Visitor visit) const {
    visit(top);
    for (std::vector parents{&top}; !parents.empty();) {
      const Node& parent = *parents.back();
      parents.pop_back();
      for_each_child(parent, [&](const Node& child) {
        visit(child);
        if (child.child_count() > 0) {
          parents.push_back(&child);
        }
      });
    }
  }

  // These serve scans that take a slice at a time. They return null for a vacant slot, and at the
  // end of a list.
  [[nodiscard]] std::uint32_t slot_count() const { return slot_count_; }
  [[nodiscard]] const Node* in_slot(Slot slot) const {
    return raw(slot) < slot_count_ && at(slot).exists() ? &at(slot) : nullptr;
  }
  [[nodiscard]] const Node* first_child(const Node& node) const {
    return in_slot(node.first_child());
  }
  [[nodiscard]] const Node* next_sibling(const Node& node) const {
    return in_slot(node.next_sibling_);
  }

  template <typename Visitor>
  void for_each_node(Visitor visit) const {
    for (std::uint32_t slot = 0; slot < slot_count_; ++slot) {
      if (const Node* node = in_slot(Slot{slot})) {
        visit(*node);
      }
    }
  }

  NodeAndParent create(BytesView path, DataView data, Acl acl, const Attributes& attributes);
  // Also returns the length of the data that it replaced.
  std::pair<const Node&, std::size_t> set_data(BytesView path, DataView data, Zxid zxid,
                                               WallTime time);
  // Writes a node that the server itself maintains. The Stat changes only if `attributes` is given.
  const Node& overwrite(BytesView path, BytesView data,
                        const std::optional<Attributes>& attributes = std::nullopt);
  const Node& set_acl(BytesView path, Acl acl);
  // `before_removal` sees the node just before it goes.
  void remove(BytesView path, Zxid zxid, const std::function<void(NodeAndParent)>& before_removal);

  // Adds a saved node, in any order and without touching its parent's attributes.
  // Returns false if the tree has it already.
  bool restore(BytesView path, DataView data, Acl acl, const Attributes& attributes);
  // Whether the parent of every restored node has been restored too.
  [[nodiscard]] bool is_complete() const { return missing_parents_ == 0 && size() > 0; }

  // Starts a walk that visits each node once, as it is now, while the tree goes on changing. A node
  // is visited early if a change is about to reach it.
  void begin_walk(std::function<void(const Node&)> visit);
  // Visits at most one node. Returns false, and ends the walk, once there are none left.
  bool step_walk();
  void end_walk() { visit_ = nullptr; }

 private:
  // One half of a path's hash picks the shard, and the other half picks the place in it. The index
  // keeps the second half, so a shard grows without a visit to any node.
  struct Key {
    explicit Key(BytesView of) : path(of), hash(hash_bytes(of)) {}
    [[nodiscard]] std::size_t shard() const { return (hash >> 32U) % kShards; }
    [[nodiscard]] std::uint32_t place() const { return static_cast<std::uint32_t>(hash); }

    BytesView path;
    std::uint64_t hash;
  };
  struct Indexed {
    Slot slot;
    std::uint32_t place;
  };
  struct ByPath {
    using is_transparent = void;
    std::size_t operator()(const Key& key) const { return key.place(); }
    std::size_t operator()(Indexed entry) const { return entry.place; }
    bool operator()(const Key& key, Indexed entry) const {
      return key.place() == entry.place && tree->at(entry.slot).is_at(key.path);
    }
    bool operator()(Indexed one, Indexed other) const { return one.slot == other.slot; }
    const Tree* tree;
  };
  using Shard = boost::unordered_flat_set<Indexed, ByPath, ByPath>;
  using Slots = boost::unordered_flat_set<Slot>;

  // Growing one shard of many keeps each rehash short.
  static constexpr std::size_t kShards = 256;
  static constexpr std::size_t kNodesPerBlock = 256;

  [[nodiscard]] Node& at(Slot slot) const {
    work_ += cost::kVisit;
    return (*blocks_[raw(slot) / kNodesPerBlock])[raw(slot) % kNodesPerBlock];
  }
  [[nodiscard]] Slot slot_of(const Key& key) const;
  Node& find_for_update(const Key& key);
  void visit_once(Node& node);

  Slot allocate(const Key& key, Node* parent, DataView data);
  Node& restored_parent(const Key& key);
  void fill(Slot slot, const Key& key, Acl acl, const Attributes& attributes);
  void link(Slot slot);
  void unlink(const Node& node);
  void change_data(Node& node, const Key& key, DataView data);
  template <typename Change>
  void change_attributes(Node& node, const Key& key, Change change);

  // A node's digest has three terms, so that a new child does not cost a hash of its parent's data.
  // The hash of the node's path seeds each term.
  static std::uint64_t digest_of_data(const Node& node, const Key& key);
  static std::uint64_t digest_of_attributes(const Attributes& of, const Key& key);
  [[nodiscard]] std::uint64_t digest_of_acl(const Node& node, const Key& key) const;
  [[nodiscard]] std::uint64_t digest_of(const Node& node, const Key& key) const;

  std::vector<std::unique_ptr<std::array<Node, kNodesPerBlock>>> blocks_;
  std::uint32_t slot_count_ = 0;
  std::vector<Slot> vacant_;
  std::vector<Shard> index_;
  AclTable acls_;
  boost::unordered_flat_map<SessionId, Slots> ephemerals_;
  Slots reap_candidates_;  // The containers and TTL nodes.
  std::size_t ephemeral_count_ = 0;
  std::size_t data_bytes_ = 0;
  std::size_t missing_parents_ = 0;
  std::uint64_t digest_ = 0;
  mutable Work work_{};

  std::function<void(const Node&)> visit_;
  std::uint32_t walk_ = 0;
  std::uint32_t walk_cursor_ = 0;
};

}  // namespace covey::tree
