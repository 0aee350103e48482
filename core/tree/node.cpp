#include "core/tree/node.hpp"

#include <utility>

#include "core/base/check.hpp"

namespace covey::tree {

Bytes Node::path() const {
  const BytesView start = branch_ ? "" : parent_->label();
  Bytes whole;
  whole.reserve(start.size() + label_size_);
  whole.append(start).append(label());
  return whole;
}

bool Node::is_at(BytesView path) const {
  return path.ends_with(label()) &&
         path.substr(0, path.size() - label_size_) == (branch_ ? "" : parent_->label());
}

void Node::place(BytesView path, Node* parent, DataView data) {
  check(path.size() <= kLongestPath, "a path fits in a label");
  parent_ = parent;
  if (parent == nullptr) {
    branch_ = std::make_unique<Branch>();
  } else {
    parent->branch();
    path.remove_prefix(parent->label_size_);
  }
  store(path, data);
}

Node::Branch& Node::branch() {
  if (!branch_) {
    store(path(), data());
    branch_ = std::make_unique<Branch>(czxid_);
  }
  return *branch_;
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
  if (branch_ || attributes.pzxid != czxid_ || attributes.children_created > 0) {
    branch().pzxid = attributes.pzxid;
    branch().children_created = attributes.children_created;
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

}  // namespace covey::tree
