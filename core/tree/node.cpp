#include "core/tree/node.hpp"

#include <utility>

#include "core/base/check.hpp"

namespace covey::tree {

Bytes Node::path() const {
  const BytesView start = parent_info_ ? "" : parent_->label();
  Bytes whole;
  whole.reserve(start.size() + label_size_);
  whole.append(start).append(label());
  return whole;
}

bool Node::is_at(BytesView path) const {
  return path.ends_with(label()) &&
         path.substr(0, path.size() - label_size_) == (parent_info_ ? "" : parent_->label());
}

void Node::place(BytesView path, Node* parent, DataView data) {
  check(path.size() <= kMaxPathLength, "a path fits in a label");
  parent_ = parent;
  if (parent == nullptr) {
    parent_info_ = std::make_unique<ParentInfo>();
  } else {
    parent->parent_info();
    path.remove_prefix(parent->label_size_);
  }
  store(path, data);
}

Node::ParentInfo& Node::parent_info() {
  if (!parent_info_) {
    store(path(), data());
    parent_info_ = std::make_unique<ParentInfo>(czxid_);
  }
  return *parent_info_;
}

void Node::set_data(DataView data) {
  if (data && data->size() == data_size_) {
    std::ranges::copy(*data, bytes_.get() + label_size_);
  } else {
    store(label(), data);
  }
}

void Node::set_attributes(const Attributes& attributes) {
  czxid_ = attributes.czxid;
  mzxid_ = attributes.mzxid;
  ctime_ = attributes.ctime;
  mtime_ = attributes.mtime;
  lifetime_ = attributes.lifetime;
  version_ = attributes.version;
  aversion_ = attributes.aversion;
  kind_ = attributes.kind;
  if (parent_info_ || attributes.pzxid != czxid_ || attributes.children_created > 0) {
    parent_info().pzxid = attributes.pzxid;
    parent_info().children_created = attributes.children_created;
  }
}

void Node::store(BytesView label, DataView data) {
  const BytesView value = data.value_or(BytesView{});
  // NOLINTNEXTLINE(*-avoid-c-arrays)
  auto both = std::make_unique_for_overwrite<char[]>(label.size() + value.size());
  std::ranges::copy(value, std::ranges::copy(label, both.get()).out);
  bytes_ = std::move(both);
  label_size_ = label.size();
  data_size_ = data ? static_cast<std::uint32_t>(value.size()) : kNull;
}

BytesView PathBuilder::of(const Node& node) {
  const bool is_sibling = std::exchange(parent_, node.parent()) == node.parent();
  path_.resize(is_sibling ? node.parent_path().size() : 0);
  for (BytesView piece; !(piece = node.path_piece(path_.size())).empty();) {
    path_.append(piece);
  }
  return path_;
}

}  // namespace covey::tree
