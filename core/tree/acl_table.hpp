#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/hash.hpp"
#include "core/base/ids.hpp"
#include "core/tree/acl.hpp"

namespace covey::tree {

// Zero is the ACL that is open to all.
enum class AclId : std::uint32_t {};

// Keeps one copy of each distinct ACL for as long as a node uses it.
class AclTable {
 public:
  AclId acquire(Acl acl);
  void release(AclId id);

  Acl operator[](AclId id) const { return id == AclId{} ? Acl{} : Acl{acls_[raw(id)].encoded}; }

 private:
  struct SharedAcl {
    Bytes encoded;
    std::size_t users = 0;
  };

  std::deque<SharedAcl> acls_{1};  // A deque never moves them, so ids_ can point into them.
  std::vector<AclId> vacant_;
  std::unordered_map<BytesView, AclId, BytesHash> ids_;
};

}  // namespace covey::tree
