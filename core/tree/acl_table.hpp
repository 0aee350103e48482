#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/ids.hpp"
#include "core/tree/acl.hpp"

namespace covey::tree {

// An ACL that owns its bytes, and is cheap to copy however long it is.
class SharedAcl {
 public:
  SharedAcl() = default;
  explicit SharedAcl(Acl acl)
      : encoded_(acl.encoded.empty() ? nullptr : std::make_shared<const Bytes>(acl.encoded)) {}

  [[nodiscard]] Acl view() const { return encoded_ ? Acl{*encoded_} : Acl{}; }

 private:
  std::shared_ptr<const Bytes> encoded_;
};

// Zero is the ACL that is open to all.
enum class AclId : std::uint32_t {};

// Keeps one copy of each distinct ACL for as long as a node uses it.
class AclTable {
 public:
  AclId acquire(Acl acl);
  // Returns the ACL if that was its last user.
  SharedAcl release(AclId id);

  const SharedAcl& operator[](AclId id) const { return entries_[raw(id)].acl; }

 private:
  struct Entry {
    SharedAcl acl;
    std::uint64_t hash = 0;
    std::size_t users = 0;
  };

  std::vector<Entry> entries_{1};
  std::vector<AclId> vacant_;
  // The key is the hash, so that releasing a long ACL does not read it.
  std::unordered_multimap<std::uint64_t, AclId> ids_;
};

}  // namespace covey::tree
