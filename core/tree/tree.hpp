#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/hash.hpp"
#include "core/base/work.hpp"
#include "core/tree/acl_table.hpp"
#include "core/tree/node.hpp"
#include "core/tree/node_store.hpp"

namespace covey::tree {

class Listings;

struct HashedPath {
  explicit HashedPath(BytesView of) : HashedPath(of, hash_bytes(of)) {}
  HashedPath(BytesView of, std::uint64_t its_hash) : hash(its_hash), path(of) {}
  bool operator==(const HashedPath&) const = default;

  std::uint64_t hash;
  BytesView path;
};

// The large values and ACLs of nodes that have been removed. Freeing gigabytes takes a long time.
struct Garbage {
  std::vector<std::unique_ptr<char[]>> values;  // NOLINT(*-avoid-c-arrays)
  std::vector<SharedAcl> acls;
  std::size_t bytes = 0;
};

// The znodes, with their indexes. The tree checks no permissions or versions: rules.hpp does that.
class Tree {
 public:
  Tree();
  Tree(const Tree&) = delete;  // The index points back at its tree.
  Tree& operator=(const Tree&) = delete;
  ~Tree();

  struct NodeAndParent {
    const Node& node;
    const Node& parent;
  };

  [[nodiscard]] const Node* find(BytesView path) const { return find(HashedPath(path)); }
  [[nodiscard]] const Node* find(const HashedPath& key) const;
  [[nodiscard]] Acl acl_of(const Node& node) const { return shared_acl_of(node).view(); }
  [[nodiscard]] const SharedAcl& shared_acl_of(const Node& node) const { return acls_[node.acl_]; }
  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  [[nodiscard]] std::size_t ephemeral_count() const { return ephemeral_count_; }
  [[nodiscard]] std::size_t data_bytes() const { return data_bytes_; }
  // Returns the sum of digest_of() over all nodes, which each change keeps up to date.
  [[nodiscard]] std::uint64_t digest() const { return digest_; }
  [[nodiscard]] std::uint64_t digest_of(const Node& node, BytesView path) const;

  // The tree counts the work of its own look-ups, walks and changes, so no caller can leave it out.
  // This returns the work since the last call.
  Work take_work() const { return std::exchange(work_, {}); }
  // Adds the work of a caller that has no Context.
  void count(Work work) const { work_ += work; }

  // The listings are a cache, so even a reader may change them.
  [[nodiscard]] Listings& listings() const { return *listings_; }

  [[nodiscard]] std::size_t ephemeral_owner_count() const { return ephemerals_.size(); }
  [[nodiscard]] std::size_t ephemeral_count_of(SessionId owner) const;
  [[nodiscard]] std::size_t ephemeral_path_bytes_of(SessionId owner) const;
  // The paths are sorted.
  [[nodiscard]] std::vector<Bytes> ephemerals_of(SessionId owner) const;
  // The slots come in no particular order. Neither of these two functions visits a node.
  [[nodiscard]] std::vector<Slot> ephemeral_slots(SessionId owner) const;
  // Returns the lowest `limit` slots at or after `from`, in ascending order.
  [[nodiscard]] std::vector<Slot> ephemeral_slots(SessionId owner, Slot from,
                                                  std::size_t limit) const;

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
  [[nodiscard]] std::uint32_t slot_count() const { return nodes_.slot_count(); }
  [[nodiscard]] const Node* in_slot(Slot slot) const {
    return nodes_.is_used(slot) && at(slot).exists() ? &at(slot) : nullptr;
  }
  // Returns the first container or TTL node at or after `from`, or kNoSlot.
  [[nodiscard]] Slot next_reap_candidate(Slot from) const {
    return nodes_.next_reap_candidate(from);
  }
  [[nodiscard]] const Node* first_child(const Node& node) const {
    return in_slot(node.first_child());
  }
  [[nodiscard]] const Node* next_sibling(const Node& node) const {
    return in_slot(node.next_sibling_);
  }

  template <typename Visitor>
  void for_each_node(Visitor visit) const {
    for (std::uint32_t slot = 0; slot < slot_count(); ++slot) {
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
  // This sees a node before it goes.
  using BeforeRemoval = std::function<void(BytesView path, NodeAndParent)>;
  void remove(BytesView path, Zxid zxid, const BeforeRemoval& before_removal);
  // `before_removal` sees all the nodes, in the order of their paths, before the first one goes.
  // Their data and ACLs are read only if a walk has yet to visit them.
  Garbage remove_ephemerals(SessionId owner, Zxid zxid, const BeforeRemoval& before_removal);

  // Adds a saved node, in any order and without touching its parent's attributes.
  // Returns false if the tree has it already, or if an ephemeral node would have a child.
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
  using Key = HashedPath;
  static std::uint32_t place_of(const Key& key) { return static_cast<std::uint32_t>(key.hash); }
  static std::size_t shard_of(const Key& key);

  struct Indexed {
    Slot slot;
    std::uint32_t place;
  };
  struct ByPath {
    using is_transparent = void;
    std::size_t operator()(const Key& key) const { return place_of(key); }
    std::size_t operator()(Indexed entry) const { return entry.place; }
    bool operator()(const Key& key, Indexed entry) const {
      return place_of(key) == entry.place && tree->at(entry.slot).is_at(key.path);
    }
    bool operator()(Indexed one, Indexed other) const { return one.slot == other.slot; }
    const Tree* tree;
  };
  using Shard = boost::unordered_flat_set<Indexed, ByPath, ByPath>;

  struct Ephemerals {
    boost::unordered_flat_set<Slot> slots;
    std::size_t path_bytes = 0;
    std::uint64_t digest = 0;  // Their share of the tree's digest.
  };

  // Growing one shard of many keeps each rehash short.
  static constexpr std::size_t kShards = 256;

  [[nodiscard]] Node& at(Slot slot) const {
    work_ += cost::kVisit;
    return nodes_[slot];
  }
  [[nodiscard]] Slot slot_of(const Key& key) const;
  Node& find_for_update(const Key& key);
  void visit_once(Node& node);

  Slot allocate(const Key& key, Node* parent, DataView data);
  Node& restored_parent(const Key& key);
  void fill(Slot slot, const Key& key, Acl acl, const Attributes& attributes);
  void link(Slot slot);
  void unlink(const Node& node);
  void announce_removals(const std::vector<const Node*>& nodes,
                         const BeforeRemoval& before_removal);
  static void prefetch_after(const std::vector<const Node*>& nodes, std::size_t index);
  Usage announce_removal(const Node& node, BytesView path, const BeforeRemoval& before_removal);
  void erase(Slot slot, const Key& key, Zxid zxid, Garbage* garbage = nullptr);
  void add_below(const Node* parent, Usage change);
  void move_uncounted(const Node* from, const Node* to, Usage change);
  void change_data(Node& node, const Key& key, DataView data);
  template <typename Change>
  void change_attributes(Node& node, const Key& key, Change change);

  void add_to_digest(const Node& node, std::uint64_t change);
  // A node's digest has three terms, so that a new child does not cost a hash of its parent's data.
  // The hash of the node's path seeds each term.
  [[nodiscard]] std::uint64_t digest_of_data(const Node& node, const Key& key) const;
  static std::uint64_t digest_of_attributes(const Attributes& of, const Key& key);
  [[nodiscard]] std::uint64_t digest_of_acl(const Node& node, const Key& key) const;
  [[nodiscard]] std::uint64_t digest_of(const Node& node, const Key& key) const;

  NodeStore nodes_;
  std::vector<Shard> index_;
  AclTable acls_;
  boost::unordered_flat_map<SessionId, Ephemerals> ephemerals_;
  std::unique_ptr<Listings> listings_;
  std::size_t ephemeral_count_ = 0;
  std::size_t data_bytes_ = 0;
  std::size_t missing_parents_ = 0;
  std::uint64_t digest_ = 0;
  mutable Work work_{};

  std::function<void(const Node&)> visit_;
  std::uint32_t walk_ = 0;
  Slot walk_cursor_{};
};

}  // namespace covey::tree
