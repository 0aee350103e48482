#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "core/tree/tree.hpp"

namespace covey::server {

// Decides what one reader may see of a branch's history, as the tree is now. A change is visible if
// the node's ACL allowed reading then, and each ACL from the branch's root down to the node still
// does. The nearest ancestor stands in for a root that is gone.
class Visibility {
 public:
  // The tree must not change while this exists.
  Visibility(const tree::Tree& tree, BytesView root, tree::Identities reader)
      : tree_(tree), root_(root), reader_(reader), top_(nearest(root)) {}

  [[nodiscard]] bool allows_branch() { return permits(tree_.acl_of(top_)); }
  // Whether this ACL allows reading.
  [[nodiscard]] bool permits(tree::Acl acl);
  // Call this only if allows_branch() is true, and for a path in the branch.
  [[nodiscard]] bool allows_now(BytesView path);
  // Whether allows_now() has returned false because the ACLs were too large to check in one step.
  [[nodiscard]] bool gave_up() const { return gave_up_; }
  // Returns a list of AclEntry. It has the hashes of passwords only for the node's administrator.
  [[nodiscard]] Bytes shown(BytesView path, tree::Acl acl) const;

 private:
  [[nodiscard]] const tree::Node& nearest(BytesView path) const;

  const tree::Tree& tree_;
  BytesView root_;
  tree::Identities reader_;
  const tree::Node& top_;
  // Successive changes mostly have the same ACL and the same parent.
  boost::unordered_flat_map<const char*, bool> permitted_;  // The key is the ACL's address.
  Bytes parent_;
  bool allows_parent_ = false;
  bool gave_up_ = false;
};

}  // namespace covey::server
