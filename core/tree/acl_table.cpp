#include "core/tree/acl_table.hpp"

#include <algorithm>
#include <utility>

#include "core/base/hash.hpp"

namespace covey::tree {

AclId AclTable::acquire(Acl acl) {
  if (acl.encoded.empty()) {
    return AclId{};
  }
  const std::uint64_t hash = hash_bytes(acl.encoded);
  for (auto [known, end] = ids_.equal_range(hash); known != end; ++known) {
    if (Entry& entry = entries_[raw(known->second)]; entry.acl.view().encoded == acl.encoded) {
      ++entry.users;
      return known->second;
    }
  }
  if (vacant_.empty()) {
    vacant_.push_back(static_cast<AclId>(entries_.size()));
    entries_.emplace_back();
  }
  const AclId id = vacant_.back();
  vacant_.pop_back();
  entries_[raw(id)] = {SharedAcl(acl), hash, 1};
  ids_.emplace(hash, id);
  return id;
}

SharedAcl AclTable::release(AclId id) {
  Entry& entry = entries_[raw(id)];
  if (id == AclId{} || --entry.users > 0) {
    return {};
  }
  const auto [first, end] = ids_.equal_range(entry.hash);
  ids_.erase(std::find_if(first, end, [id](const auto& known) { return known.second == id; }));
  vacant_.push_back(id);
  return std::exchange(entry.acl, {});
}

}  // namespace covey::tree
