#include "core/tree/acl_table.hpp"

namespace covey::tree {

AclId AclTable::acquire(Acl acl) {
  if (acl.encoded.empty()) {
    return AclId{};
  }
  if (const auto known = ids_.find(acl.encoded); known != ids_.end()) {
    ++acls_[raw(known->second)].users;
    return known->second;
  }
  if (vacant_.empty()) {
    vacant_.push_back(static_cast<AclId>(acls_.size()));
    acls_.emplace_back();
  }
  const AclId id = vacant_.back();
  vacant_.pop_back();
  SharedAcl& entry = acls_[raw(id)];
  entry = {Bytes{acl.encoded}, 1};
  ids_.emplace(entry.encoded, id);
  return id;
}

void AclTable::release(AclId id) {
  SharedAcl& entry = acls_[raw(id)];
  if (id != AclId{} && --entry.users == 0) {
    ids_.erase(entry.encoded);
    Bytes{}.swap(entry.encoded);
    vacant_.push_back(id);
  }
}

}  // namespace covey::tree
