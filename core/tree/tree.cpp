#include "core/tree/tree.hpp"

#include <algorithm>
#include <boost/endian/arithmetic.hpp>

#include "core/base/check.hpp"
#include "core/protocol/path.hpp"

namespace covey::tree {

Tree::Tree() : index_(kShards, Shard(0, ByPath{this}, ByPath{this})) {}

Slot Tree::slot_of(const Key& key) const {
  work_ += cost::kLookup + cost::of_bytes(key.path.size());
  const Shard& shard = index_[key.shard()];
  const auto found = shard.find(key);
  return found == shard.end() ? kNoSlot : found->slot;
}

const Node* Tree::find(BytesView path) const {
  const Slot slot = slot_of(Key(path));
  return slot == kNoSlot ? nullptr : &at(slot);
}

std::size_t Tree::ephemeral_count_of(SessionId owner) const {
  const auto owned = ephemerals_.find(owner);
  return owned == ephemerals_.end() ? 0 : owned->second.size();
}

void Tree::for_each_ephemeral(SessionId owner,
                              const std::function<void(const Node&)>& visit) const {
  if (const auto owned = ephemerals_.find(owner); owned != ephemerals_.end()) {
    for (const Slot slot : owned->second) {
      visit(at(slot));
    }
  }
}

std::vector<Bytes> Tree::ephemerals_of(SessionId owner) const {
  std::vector<Bytes> paths;
  for_each_ephemeral(owner, [&paths](const Node& node) { paths.push_back(node.path()); });
  std::ranges::sort(paths);
  return paths;
}

std::vector<Bytes> Tree::reapable_nodes(WallTime now) const {
  std::vector<Bytes> paths;
  for (const Slot slot : reap_candidates_) {
    if (const Node& node = at(slot);
        node.child_count() == 0 && node.attributes().is_reapable(now)) {
      paths.push_back(node.path());
    }
  }
  std::ranges::sort(paths);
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

std::uint64_t Tree::digest_of_data(const Node& node, const Key& key) {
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
  return node.acl_ == AclId{} ? 0 : hash_bytes(acl_of(node).encoded, key.hash);
}

template <typename Change>
void Tree::change_attributes(Node& node, const Key& key, Change change) {
  Attributes attributes = node.attributes();
  digest_ -= digest_of_attributes(attributes, key);
  change(attributes);
  digest_ += digest_of_attributes(attributes, key);
  if (attributes.kind != node.kind_) {
    reap_candidates_.erase(slot_of(key));  // A recipe's parent has become persistent.
  }
  node.set_attributes(attributes);
}

void Tree::change_data(Node& node, const Key& key, DataView data) {
  data_bytes_ -= node.data_length();
  digest_ -= digest_of_data(node, key);
  node.set_data(data);
  digest_ += digest_of_data(node, key);
  data_bytes_ += node.data_length();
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
  return {at(slot), parent};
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
  digest_ -= digest_of_acl(node, key);
  acls_.release(std::exchange(node.acl_, acls_.acquire(acl)));
  digest_ += digest_of_acl(node, key);
  change_attributes(node, key, [](Attributes& changed) { changed.acl_changed(); });
  return node;
}

void Tree::remove(BytesView path, Zxid zxid,
                  const std::function<void(NodeAndParent)>& before_removal) {
  const Key key(path);
  Node& node = find_for_update(key);
  check(node.parent_ != nullptr && node.child_count() == 0, "a node is removed after its children");
  Node& parent = *node.parent_;
  visit_once(parent);
  unlink(node);
  change_attributes(parent, Key(node.parent_path()),
                    [&](Attributes& changed) { changed.child_removed(zxid); });
  before_removal({node, parent});

  Shard& shard = index_[key.shard()];
  const auto indexed = shard.find(key);
  const Slot slot = indexed->slot;
  shard.erase(indexed);
  if (node.kind_ == NodeKind::ephemeral) {
    const auto owned = ephemerals_.find(node.attributes().owner());
    owned->second.erase(slot);
    if (owned->second.empty()) {
      ephemerals_.erase(owned);
    }
    --ephemeral_count_;
  }
  reap_candidates_.erase(slot);
  digest_ -= digest_of(node, key);
  acls_.release(node.acl_);
  data_bytes_ -= path.size() + node.data_length();
  node = Node{};
  vacant_.push_back(slot);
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
  return true;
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
  walk_cursor_ = 0;
}

bool Tree::step_walk() {
  if (walk_cursor_ == slot_count_) {
    end_walk();
    return false;
  }
  visit_once(at(Slot{walk_cursor_++}));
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
  if (vacant_.empty()) {
    if (slot_count_ % kNodesPerBlock == 0) {
      blocks_.push_back(std::make_unique<std::array<Node, kNodesPerBlock>>());
    }
    vacant_.push_back(Slot{slot_count_++});
  }
  const Slot slot = vacant_.back();
  vacant_.pop_back();
  Node& node = at(slot);
  node.place(key.path, parent, data);
  node.last_walk_ = walk_;
  data_bytes_ += key.path.size() + node.data_length();

  Shard& shard = index_[key.shard()];
  check(!shard.contains(key), "a transaction creates only nodes that are absent");
  shard.insert(Indexed{slot, key.place()});
  return slot;
}

void Tree::fill(Slot slot, const Key& key, Acl acl, const Attributes& attributes) {
  Node& node = at(slot);
  node.set_attributes(attributes);
  node.acl_ = acls_.acquire(acl);
  digest_ += digest_of(node, key);
  if (attributes.kind == NodeKind::ephemeral) {
    ephemerals_[attributes.owner()].insert(slot);
    ++ephemeral_count_;
  } else if (attributes.kind != NodeKind::persistent) {
    reap_candidates_.insert(slot);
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
  for (const Node* above = node.parent_; above != nullptr; above = above->parent_) {
    above->parent_info_->descendant_count += 1 + node.descendant_count();
  }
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
  for (const Node* above = node.parent_; above != nullptr; above = above->parent_) {
    --above->parent_info_->descendant_count;
  }
}

}  // namespace covey::tree
