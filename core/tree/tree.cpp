#include "core/tree/tree.hpp"

#include <algorithm>
#include <array>
#include <boost/endian/arithmetic.hpp>
#include <boost/sort/pdqsort/pdqsort.hpp>

#include "core/base/check.hpp"
#include "core/protocol/path.hpp"
#include "core/tree/listings.hpp"
#include "core/tree/path_order.hpp"
#include "core/tree/shrink.hpp"

namespace covey::tree {
namespace {

// Updating the counts of one ancestor, which is likely to be in the processor's cache.
constexpr Work kAncestorCost = cost::kVisit / 4;
// A smaller value or ACL is freed at once.
constexpr std::size_t kMinGarbageBytes = 512;

}  // namespace

Tree::Tree()
    : index_(kShards, Shard(0, ByPath{this}, ByPath{this})),
      listings_(std::make_unique<Listings>(*this)) {}

Tree::~Tree() = default;

// Equal shards would all grow at the same moment. The curve x(x + 2) / 3 gives the first shard
// twice as many paths as the last, so they grow one by one over each doubling of the tree.
std::size_t Tree::shard_of(const Key& key) {
  constexpr std::uint64_t kOne = 1U << 16U;
  const std::uint64_t x = key.hash >> 48U;
  return x * (x + (2 * kOne)) * kShards / (3 * kOne * kOne);
}

Slot Tree::slot_of(const Key& key) const {
  work_ += cost::kLookup + cost::of_bytes(key.path.size());
  const Shard& shard = index_[shard_of(key)];
  const auto found = shard.find(key);
  return found == shard.end() ? kNoSlot : found->slot;
}

const Node* Tree::find(const HashedPath& key) const {
  const Slot slot = slot_of(key);
  return slot == kNoSlot ? nullptr : &at(slot);
}

std::size_t Tree::ephemeral_count_of(SessionId owner) const {
  const auto owned = ephemerals_.find(owner);
  return owned == ephemerals_.end() ? 0 : owned->second.slots.size();
}

std::size_t Tree::ephemeral_path_bytes_of(SessionId owner) const {
  const auto owned = ephemerals_.find(owner);
  return owned == ephemerals_.end() ? 0 : owned->second.path_bytes;
}

std::vector<Slot> Tree::ephemeral_slots(SessionId owner) const {
  const auto owned = ephemerals_.find(owner);
  if (owned == ephemerals_.end()) {
    return {};
  }
  const auto& slots = owned->second.slots;
  work_ += cost::of_bytes(slots.size() * sizeof(Slot) * 2);
  return {slots.begin(), slots.end()};
}

std::vector<Slot> Tree::ephemeral_slots(SessionId owner, Slot from, std::size_t limit) const {
  std::vector<Slot> slots = ephemeral_slots(owner);
  std::erase_if(slots, [from](Slot slot) { return slot < from; });
  if (slots.size() > limit) {
    std::ranges::nth_element(slots, slots.begin() + static_cast<std::ptrdiff_t>(limit));
    slots.resize(limit);
  }
  work_ += cost::of(slots.size(), 2 * cost::kVisit);
  boost::sort::pdqsort_branchless(slots.begin(), slots.end());
  return slots;
}

std::vector<Bytes> Tree::ephemerals_of(SessionId owner) const {
  std::vector<Bytes> paths;
  for (const Node* node : in_path_order(*this, ephemeral_slots(owner))) {
    work_ += cost::of_bytes(paths.emplace_back(node->path()).size());
  }
  return paths;
}

std::uint64_t Tree::digest_of(const Node& node, BytesView path) const {
  return digest_of(node, Key(path));
}

// Replicas compare these digests, so changing how they are computed changes the peer protocol.
std::uint64_t Tree::digest_of(const Node& node, const Key& key) const {
  return digest_of_data(node, key) + digest_of_attributes(node.attributes(), key) +
         digest_of_acl(node, key);
}

std::uint64_t Tree::digest_of_data(const Node& node, const Key& key) const {
  work_ += cost::of_bytes(node.data_length() / 2);
  return hash_bytes(node.data().value_or(""), key.hash + node.data_size_);
}

std::uint64_t Tree::digest_of_attributes(const Attributes& of, const Key& key) {
  const auto pair = [](auto high, auto low) {
    return (static_cast<std::uint64_t>(high) << 32U) | static_cast<std::uint32_t>(low);
  };
  const std::array<boost::endian::little_uint64_t, 8> words{
      raw(of.czxid),
      raw(of.mzxid),
      raw(of.pzxid),
      static_cast<std::uint64_t>(of.ctime),
      static_cast<std::uint64_t>(of.mtime),
      of.lifetime,
      pair(of.version, of.aversion),
      pair(of.children_created, of.kind),
  };
  return hash_bytes({reinterpret_cast<const char*>(words.data()), sizeof words}, key.hash);
}

std::uint64_t Tree::digest_of_acl(const Node& node, const Key& key) const {
  if (node.acl_ == AclId{}) {
    return 0;
  }
  work_ += cost::of_bytes(acl_of(node).encoded.size() / 2);
  return hash_bytes(acl_of(node).encoded, key.hash);
}

void Tree::add_to_digest(const Node& node, std::uint64_t change) {
  digest_ += change;
  if (node.kind_ == NodeKind::ephemeral) {
    ephemerals_[SessionId{node.lifetime_}].digest += change;
  }
}

template <typename Change>
void Tree::change_attributes(Node& node, const Key& key, Change change) {
  Attributes attributes = node.attributes();
  const std::uint64_t old_digest = digest_of_attributes(attributes, key);
  change(attributes);
  add_to_digest(node, digest_of_attributes(attributes, key) - old_digest);
  if (attributes.kind != node.kind_) {
    // A recipe's parent has become persistent.
    nodes_.set_reap_candidate(slot_of(key), false);
  }
  node.set_attributes(attributes);
}

void Tree::change_data(Node& node, const Key& key, DataView data) {
  const std::size_t old_length = node.data_length();
  const std::uint64_t old_digest = digest_of_data(node, key);
  node.set_data(data);
  add_to_digest(node, digest_of_data(node, key) - old_digest);
  if (node.data_length() != old_length) {
    data_bytes_ += node.data_length() - old_length;
    add_below(node.parent_, usage_of(node.data_length()) + -usage_of(old_length));
  }
}

Tree::NodeAndParent Tree::create(BytesView path, DataView data, Acl acl,
                                 const Attributes& attributes) {
  const Key key(path);
  const Key parent_key(protocol::parent_of(path));
  Node& parent = find_for_update(parent_key);
  const Slot slot = allocate(key, &parent, data);
  fill(slot, key, acl, attributes);
  link(slot);
  change_attributes(parent, parent_key,
                    [&](Attributes& changed) { changed.child_created(attributes.czxid); });
  listings_->node_created(nodes_[slot], path);
  return {nodes_[slot], parent};
}

std::pair<const Node&, std::size_t> Tree::set_data(BytesView path, DataView data, Zxid zxid,
                                                   WallTime time) {
  const Key key(path);
  Node& node = find_for_update(key);
  const std::size_t replaced_bytes = node.data_length();
  change_data(node, key, data);
  change_attributes(node, key, [&](Attributes& changed) {
    changed.data_changed(zxid, time, node.data_length());
  });
  return {node, replaced_bytes};
}

const Node& Tree::overwrite(BytesView path, BytesView data,
                            const std::optional<Attributes>& attributes) {
  const Key key(path);
  Node& node = find_for_update(key);
  change_data(node, key, data);
  change_attributes(node, key,
                    [&](Attributes& changed) { changed = attributes.value_or(changed); });
  return node;
}

const Node& Tree::set_acl(BytesView path, Acl acl) {
  const Key key(path);
  Node& node = find_for_update(key);
  const std::uint64_t old_digest = digest_of_acl(node, key);
  acls_.release(std::exchange(node.acl_, acls_.acquire(acl)));
  add_to_digest(node, digest_of_acl(node, key) - old_digest);
  change_attributes(node, key, [](Attributes& changed) { changed.acl_changed(); });
  return node;
}

void Tree::remove(BytesView path, Zxid zxid, const BeforeRemoval& before_removal) {
  const Key key(path);
  const Slot slot = slot_of(key);
  check(slot != kNoSlot, "a transaction names only nodes that exist");
  const Node& node = at(slot);
  add_below(node.parent_, -announce_removal(node, path, before_removal));
  add_to_digest(node, -digest_of(node, key));
  if (node.kind_ == NodeKind::ephemeral) {
    const auto owned = ephemerals_.find(node.attributes().owner());
    auto& slots = owned->second.slots;
    slots.erase(slot);
    owned->second.path_bytes -= path.size();
    shrink_if_sparse(slots);
    if (slots.empty()) {
      ephemerals_.erase(owned);
    }
  }
  erase(slot, key, zxid);
}

// Only the announcements need the order of paths. The rest is much quicker in the order of slots,
// which follows the nodes' places in memory.
Garbage Tree::remove_ephemerals(SessionId owner, Zxid zxid, const BeforeRemoval& before_removal) {
  const std::vector<Slot> slots = ephemeral_slots(owner, Slot{}, ephemeral_count_);
  listings_->session_ended(owner);
  announce_removals(in_path_order(*this, slots), before_removal);

  if (const auto owned = ephemerals_.find(owner); owned != ephemerals_.end()) {
    digest_ -= owned->second.digest;
    ephemerals_.erase(owned);
  }
  shrink_if_sparse(ephemerals_);
  Garbage garbage;
  PathBuilder paths;
  for (const Slot slot : slots) {
    const Key key(paths.of(at(slot)));
    work_ += cost::of_bytes(key.path.size() / 4);
    erase(slot, key, zxid, &garbage);
  }
  return garbage;
}

void Tree::announce_removals(const std::vector<const Node*>& nodes,
                             const BeforeRemoval& before_removal) {
  // `parent` and its ancestors have yet to count `uncounted`. Updating them all for each node would
  // cost the node's depth, while the next parent in the order of paths is usually close by.
  const Node* parent = nullptr;
  Usage uncounted;
  PathBuilder paths;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    prefetch_after(nodes, index);
    const Node& node = *nodes[index];
    move_uncounted(std::exchange(parent, node.parent_), node.parent_, uncounted);
    uncounted += -announce_removal(node, paths.of(node), before_removal);
  }
  add_below(parent, uncounted);
}

// Each stage follows the pointers that an earlier stage has fetched. GCC removes the call of a
// function that only prefetches, so this one must be inlined first.
[[gnu::always_inline]] inline void Tree::prefetch_after(const std::vector<const Node*>& nodes,
                                                        std::size_t index) {
  const auto ahead = [&](std::size_t distance) {
    return nodes[std::min(index + distance, nodes.size() - 1)];
  };
  for (const Node* node : std::array<const Node*, 2>{ahead(40), ahead(24)->parent_}) {
    __builtin_prefetch(static_cast<const void*>(&node->parent_));
    __builtin_prefetch(&node->last_walk_);
  }
  __builtin_prefetch(ahead(24)->bytes_.get());
  __builtin_prefetch(ahead(8)->parent_->bytes_.get());
  __builtin_prefetch(ahead(8)->parent_->parent_info_.get());
}

// Returns the node's usage, which the caller must subtract from its ancestors.
Usage Tree::announce_removal(const Node& node, BytesView path,
                             const BeforeRemoval& before_removal) {
  check(node.parent_ != nullptr && node.child_count() == 0, "a node is removed after its children");
  work_ += cost::kVisit;
  before_removal(path, {node, *node.parent_});
  return usage_of(node.data_length());
}

// The caller takes the node out of the digest. It does so after announcing the removal, because a
// quota may write its usage to the node then.
void Tree::erase(Slot slot, const Key& key, Zxid zxid, Garbage* garbage) {
  Node& node = nodes_[slot];
  Node& parent = *node.parent_;
  visit_once(node);
  visit_once(parent);
  listings_->before_removal(node, key.path);
  unlink(node);
  if (parent.parent_info_->pzxid != zxid) {
    work_ += cost::kVisit + cost::of_bytes(node.parent_path().size() / 4);
    change_attributes(parent, Key(node.parent_path()),
                      [&](Attributes& changed) { changed.child_removed(zxid); });
  }
  work_ += cost::kLookup;
  Shard& shard = index_[shard_of(key)];
  shard.erase(Indexed{slot, place_of(key)});
  shrink_if_sparse(shard);
  ephemeral_count_ -= node.kind_ == NodeKind::ephemeral ? 1 : 0;
  data_bytes_ -= key.path.size() + node.data_length();
  SharedAcl acl = acls_.release(node.acl_);
  if (const std::size_t bytes = node.data_length() + acl.view().encoded.size();
      garbage != nullptr && bytes >= kMinGarbageBytes) {
    garbage->values.push_back(std::move(node.bytes_));
    garbage->acls.push_back(std::move(acl));
    garbage->bytes += bytes;
  }
  nodes_.release(slot);
}

bool Tree::restore(BytesView path, DataView data, Acl acl, const Attributes& attributes) {
  const Key key(path);
  Slot slot = slot_of(key);
  if (slot != kNoSlot && at(slot).exists()) {
    return false;
  }
  Node* const parent = path == "/" ? nullptr : &restored_parent(Key(protocol::parent_of(path)));
  if (slot == kNoSlot) {
    slot = allocate(key, parent, data);
  } else {
    at(slot).parent_ = parent;
    at(slot).set_data(data);
    data_bytes_ += at(slot).data_length();
    --missing_parents_;
  }
  fill(slot, key, acl, attributes);
  if (parent != nullptr) {
    link(slot);
  }
  const auto is_sound = [](const Node& node) {
    return node.kind_ != NodeKind::ephemeral || node.child_count() == 0;
  };
  return is_sound(nodes_[slot]) && (parent == nullptr || is_sound(*parent));
}

// If the parent has not been restored yet, an absent node holds its place and its children.
Node& Tree::restored_parent(const Key& key) {
  if (const Slot slot = slot_of(key); slot != kNoSlot) {
    return at(slot);
  }
  ++missing_parents_;
  return at(allocate(key, nullptr, std::nullopt));
}

void Tree::begin_walk(std::function<void(const Node&)> visit) {
  check(!visit_, "one walk runs at a time");
  visit_ = std::move(visit);
  ++walk_;
  walk_cursor_ = Slot{};
}

bool Tree::step_walk() {
  const Slot slot = nodes_.next_used(walk_cursor_);
  if (slot == kNoSlot) {
    end_walk();
    return false;
  }
  walk_cursor_ = Slot{raw(slot) + 1};
  visit_once(at(slot));
  return true;
}

void Tree::visit_once(Node& node) {
  if (visit_ && node.last_walk_ != walk_ && node.exists()) {
    node.last_walk_ = walk_;
    visit_(node);
  }
}

Node& Tree::find_for_update(const Key& key) {
  const Slot slot = slot_of(key);
  check(slot != kNoSlot, "a transaction names only nodes that exist");
  visit_once(at(slot));
  return at(slot);
}

Slot Tree::allocate(const Key& key, Node* parent, DataView data) {
  work_ += cost::kLookup + cost::of_bytes(key.path.size() + data.value_or("").size());
  const Slot slot = nodes_.allocate();
  Node& node = at(slot);
  node.place(key.path, parent, data);
  node.last_walk_ = walk_;
  data_bytes_ += key.path.size() + node.data_length();

  Shard& shard = index_[shard_of(key)];
  check(!shard.contains(key), "a transaction creates only nodes that are absent");
  shard.insert(Indexed{slot, place_of(key)});
  return slot;
}

void Tree::fill(Slot slot, const Key& key, Acl acl, const Attributes& attributes) {
  Node& node = at(slot);
  node.set_attributes(attributes);
  node.acl_ = acls_.acquire(acl);
  add_to_digest(node, digest_of(node, key));
  if (attributes.kind == NodeKind::ephemeral) {
    Ephemerals& owned = ephemerals_[attributes.owner()];
    owned.slots.insert(slot);
    owned.path_bytes += key.path.size();
    ++ephemeral_count_;
  } else if (attributes.kind != NodeKind::persistent) {
    nodes_.set_reap_candidate(slot, true);
  }
}

// A restored node may bring descendants that arrived before it.
void Tree::link(Slot slot) {
  Node& node = at(slot);
  Node::ParentInfo& siblings = node.parent_->parent_info();
  if (siblings.first_child != kNoSlot) {
    at(siblings.first_child).previous_sibling_ = slot;
  }
  node.next_sibling_ = std::exchange(siblings.first_child, slot);
  ++siblings.child_count;
  add_below(node.parent_, node.subtree_usage());
}

void Tree::unlink(const Node& node) {
  Node::ParentInfo& siblings = node.parent_->parent_info();
  if (node.next_sibling_ != kNoSlot) {
    at(node.next_sibling_).previous_sibling_ = node.previous_sibling_;
  }
  if (node.previous_sibling_ != kNoSlot) {
    at(node.previous_sibling_).next_sibling_ = node.next_sibling_;
  } else {
    siblings.first_child = node.next_sibling_;
  }
  --siblings.child_count;
}

// Counts a change in the descendants of `parent`, there and in each of its ancestors.
void Tree::add_below(const Node* parent, Usage change) {
  for (; parent != nullptr; parent = parent->parent_) {
    work_ += kAncestorCost;
    parent->parent_info_->add_descendants(change);
  }
}

// Has the effect of add_below(from, change) and add_below(to, -change). It visits no ancestor that
// the two share, because there the changes cancel out.
void Tree::move_uncounted(const Node* from, const Node* to, Usage change) {
  while (from != nullptr && from != to) {
    work_ += kAncestorCost;
    // A parent's label is its whole path, so the longer one is not an ancestor of the other.
    if (from->label_size_ >= to->label_size_) {
      from->parent_info_->add_descendants(change);
      from = from->parent_;
    } else {
      to->parent_info_->add_descendants(-change);
      to = to->parent_;
    }
  }
}

}  // namespace covey::tree
