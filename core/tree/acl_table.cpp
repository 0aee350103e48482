#include "core/tree/acl_table.hpp"

namespace covey::tree {

AclId AclTable::acquire(Acl acl) {
  if (acl.encoded.empty()) {
    return AclId{};
  }
  if (const auto known = ids_.find(acl.encoded); known != ids_.end()) {
    ++entries_[raw(known->second)].users;
    return known->second;
  }
  if (vacant_.empty()) {
    vacant_.push_back(static_cast<AclId>(entries_.size()));
    entries_.emplace_back();
  }
  const AclId id = vacant_.back();
  vacant_.pop_back();
  Entry& entry = entries_[raw(id)];
  entry = {SharedAcl(acl), 1};
  ids_.emplace(entry.acl.view().encoded, id);
  return id;
}

void AclTable::release(AclId id) {
  Entry& entry = entries_[raw(id)];
  if (id != AclId{} && --entry.users == 0) {
    ids_.erase(entry.acl.view().encoded);
    entry.acl = {};
    vacant_.push_back(id);
  }
}

}  // namespace covey::tree
