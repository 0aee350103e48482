#include "core/tree/tree.hpp"

#include <algorithm>
#include <boost/endian/arithmetic.hpp>
#include <utility>

#include "core/base/check.hpp"
#include "core/wire/path.hpp"

namespace covey::tree {

void Node::store(BytesView path, DataView data) {
  const BytesView value = data.value_or(BytesView{});
  if (!bytes_ || value.size() != data_length()) {
    // NOLINTNEXTLINE(*-avoid-c-arrays)
    auto resized = std::make_unique_for_overwrite<char[]>(path.size() + value.size());
    std::ranges::copy(path, resized.get());
    bytes_ = std::move(resized);
    path_size_ = static_cast<std::uint32_t>(path.size());
  }
  std::ranges::copy(value, bytes_.get() + path_size_);
  data_size_ = data ? static_cast<std::uint32_t>(value.size()) : kNull;
}

Tree::Tree() : index_(kShards, Shard(0, ByPath{this}, ByPath{this})) {}

Slot Tree::slot_of(BytesView path) const {
  const Key key(path);
  const Shard& shard = index_[key.shard()];
  const auto found = shard.find(key);
  return found == shard.end() ? kNoSlot : found->slot;
}

const Node* Tree::find(BytesView path) const {
  const Slot slot = slot_of(path);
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
  for_each_ephemeral(owner, [&paths](const Node& node) { paths.emplace_back(node.path()); });
  std::ranges::sort(paths);
  return paths;
}

std::vector<Bytes> Tree::spent_nodes(WallTime now) const {
  std::vector<Bytes> paths;
  for (const Slot slot : mortal_) {
    if (const Node& node = at(slot); node.child_count_ == 0 && node.attributes_.is_spent(now)) {
      paths.emplace_back(node.path());
    }
  }
  std::ranges::sort(paths);
  return paths;
}

std::uint64_t Tree::digest_of(const Node& node) const {
  return digest_of_data(node) + digest_of_attributes(node) + digest_of_acl(node);
}

std::uint64_t Tree::digest_of_data(const Node& node) {
  return hash_bytes({node.bytes_.get(), node.path_size_ + node.data_length()}, node.data_size_);
}

std::uint64_t Tree::digest_of_attributes(const Node& node) {
  const Attributes& of = node.attributes_;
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
  return hash_bytes({reinterpret_cast<const char*>(words.data()), sizeof words},
                    hash_bytes(node.path()));
}

std::uint64_t Tree::digest_of_acl(const Node& node) const {
  return node.acl_ == AclId{} ? 0 : hash_bytes(acl_of(node).encoded, hash_bytes(node.path()));
}

template <typename Change>
void Tree::change_attributes(Node& node, Change change) {
  digest_ -= digest_of_attributes(node);
  change(node.attributes_);
  digest_ += digest_of_attributes(node);
}

Tree::Family Tree::create(BytesView path, DataView data, Acl acl, const Attributes& attributes) {
  const Slot parent_slot = slot_of(wire::parent_of(path));
  Node& parent = to_change(parent_slot);
  const Slot slot = allocate(path, data);
  fill(slot, acl, attributes);
  link(slot, parent_slot);
  change_attributes(parent, [&](Attributes& its) { its.child_created(attributes.czxid); });
  return {at(slot), parent};
}

std::pair<const Node&, std::size_t> Tree::set_data(BytesView path, DataView data, Zxid zxid,
                                                   WallTime time) {
  Node& node = to_change(path);
  const std::size_t replaced_bytes = node.data_length();
  store_data(node, data);
  change_attributes(node, [&](Attributes& its) { its.data_changed(zxid, time); });
  return {node, replaced_bytes};
}

const Node& Tree::overwrite(BytesView path, BytesView data,
                            const std::optional<Attributes>& attributes) {
  Node& node = to_change(path);
  store_data(node, data);
  change_attributes(node, [&](Attributes& its) { its = attributes.value_or(its); });
  return node;
}

const Node& Tree::set_acl(BytesView path, Acl acl) {
  Node& node = to_change(path);
  digest_ -= digest_of_acl(node);
  acls_.release(std::exchange(node.acl_, acls_.acquire(acl)));
  digest_ += digest_of_acl(node);
  change_attributes(node, [](Attributes& its) { its.acl_changed(); });
  return node;
}

void Tree::remove(BytesView path, Zxid zxid, const std::function<void(Family)>& last_look) {
  Node& node = to_change(path);
  Node& parent = to_change(node.parent_);
  check(node.child_count_ == 0, "a node is removed after its children");
  unlink(node);
  change_attributes(parent, [&](Attributes& its) { its.child_removed(zxid); });
  last_look({node, parent});

  const Key key(path);
  Shard& shard = index_[key.shard()];
  const auto indexed = shard.find(key);
  const Slot slot = indexed->slot;
  shard.erase(indexed);
  if (node.attributes_.kind == NodeKind::ephemeral) {
    const auto owned = ephemerals_.find(node.attributes_.owner());
    owned->second.erase(slot);
    if (owned->second.empty()) {
      ephemerals_.erase(owned);
    }
    --ephemeral_count_;
  }
  mortal_.erase(slot);
  digest_ -= digest_of(node);
  acls_.release(node.acl_);
  data_bytes_ -= path.size() + node.data_length();
  node = Node{};
  vacant_.push_back(slot);
}

bool Tree::restore(BytesView path, DataView data, Acl acl, const Attributes& attributes) {
  Slot slot = slot_of(path);
  if (slot == kNoSlot) {
    slot = allocate(path, data);
  } else if (at(slot).attributes_.exists()) {
    return false;
  } else {
    at(slot).store(path, data);
    data_bytes_ += at(slot).data_length();
    --missing_parents_;
  }
  fill(slot, acl, attributes);
  if (path != "/") {
    Slot parent = slot_of(wire::parent_of(path));
    if (parent == kNoSlot) {  // Holds its place and its children until it arrives.
      parent = allocate(wire::parent_of(path), std::nullopt);
      ++missing_parents_;
    }
    link(slot, parent);
  }
  return true;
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
  if (visit_ && node.last_walk_ != walk_ && node.attributes_.exists()) {
    node.last_walk_ = walk_;
    visit_(node);
  }
}

Node& Tree::to_change(Slot slot) {
  check(slot != kNoSlot, "a transaction names only nodes that exist");
  visit_once(at(slot));
  return at(slot);
}

Slot Tree::allocate(BytesView path, DataView data) {
  if (vacant_.empty()) {
    if (slot_count_ % kNodesPerBlock == 0) {
      blocks_.push_back(std::make_unique<std::array<Node, kNodesPerBlock>>());
    }
    vacant_.push_back(Slot{slot_count_++});
  }
  const Slot slot = vacant_.back();
  vacant_.pop_back();
  Node& node = at(slot);
  node.store(path, data);
  node.last_walk_ = walk_;
  data_bytes_ += path.size() + node.data_length();

  const Key key(path);
  Shard& shard = index_[key.shard()];
  check(!shard.contains(key), "a transaction creates only nodes that are absent");
  shard.insert(Indexed{slot, key.place()});
  return slot;
}

void Tree::fill(Slot slot, Acl acl, const Attributes& attributes) {
  Node& node = at(slot);
  node.attributes_ = attributes;
  node.acl_ = acls_.acquire(acl);
  digest_ += digest_of(node);
  if (attributes.kind == NodeKind::ephemeral) {
    ephemerals_[attributes.owner()].insert(slot);
    ++ephemeral_count_;
  } else if (attributes.kind != NodeKind::persistent) {
    mortal_.insert(slot);
  }
}

// A restored node may bring descendants that arrived before it.
void Tree::link(Slot slot, Slot parent_slot) {
  Node& parent = at(parent_slot);
  if (parent.first_child_ != kNoSlot) {
    at(parent.first_child_).previous_sibling_ = slot;
  }
  at(slot).next_sibling_ = std::exchange(parent.first_child_, slot);
  at(slot).parent_ = parent_slot;
  ++parent.child_count_;
  for (Slot above = parent_slot; above != kNoSlot; above = at(above).parent_) {
    at(above).descendant_count_ += 1 + at(slot).descendant_count_;
  }
}

void Tree::unlink(Node& node) {
  Node& parent = at(node.parent_);
  if (node.next_sibling_ != kNoSlot) {
    at(node.next_sibling_).previous_sibling_ = node.previous_sibling_;
  }
  if (node.previous_sibling_ != kNoSlot) {
    at(node.previous_sibling_).next_sibling_ = node.next_sibling_;
  } else {
    parent.first_child_ = node.next_sibling_;
  }
  --parent.child_count_;
  for (Slot above = node.parent_; above != kNoSlot; above = at(above).parent_) {
    --at(above).descendant_count_;
  }
}

void Tree::store_data(Node& node, DataView data) {
  data_bytes_ -= node.data_length();
  digest_ -= digest_of_data(node);
  node.store(node.path(), data);
  digest_ += digest_of_data(node);
  data_bytes_ += node.data_length();
}

}  // namespace covey::tree
