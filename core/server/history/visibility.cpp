#include "core/server/history/visibility.hpp"

#include "core/protocol/path.hpp"

namespace covey::server {
namespace {

constexpr std::size_t kMaxAncestorAclBytes = 8 * kMiB;

}  // namespace

bool Visibility::permits(tree::Acl acl) {
  if (acl.encoded.empty()) {
    return true;
  }
  const auto [known, is_new] = permitted_.try_emplace(acl.encoded.data());
  if (is_new) {
    tree_.count(tree::cost_of_acl_check(acl.encoded.size() + reader_.encoded.size()));
    known->second = acl.permits(protocol::permission::kRead, reader_);
  }
  return known->second;
}

bool Visibility::allows_now(BytesView path) {
  if (path == root_) {
    return true;
  }
  if (const BytesView parent = protocol::parent_of(path); parent != parent_) {
    parent_ = parent;
    const tree::Node* node = &nearest(parent);
    for (std::size_t acl_bytes = 0; node != &top_; node = node->parent()) {
      tree_.count(cost::kVisit);
      const tree::Acl acl = tree_.acl_of(*node);
      acl_bytes += acl.encoded.size();
      gave_up_ = gave_up_ || acl_bytes > kMaxAncestorAclBytes;
      if (gave_up_ || !permits(acl)) {
        break;
      }
    }
    allows_parent_ = node == &top_;
  }
  const tree::Node* node = allows_parent_ ? tree_.find(path) : nullptr;
  return allows_parent_ && (node == nullptr || permits(tree_.acl_of(*node)));
}

Bytes Visibility::shown(BytesView path, tree::Acl acl) const {
  const auto administers = [this](tree::Acl one) {
    tree_.count(tree::cost_of_acl_check(one.encoded.size() + reader_.encoded.size()));
    return one.permits(protocol::permission::kAdmin, reader_);
  };
  return acl.shown(administers(acl) && administers(tree_.acl_of(nearest(path))));
}

const tree::Node& Visibility::nearest(BytesView path) const {
  const tree::Node* node = tree_.find(path);
  while (node == nullptr) {
    path = protocol::parent_of(path);
    node = tree_.find(path);
  }
  return *node;
}

}  // namespace covey::server
