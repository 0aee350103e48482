#include "core/tree/cluster_metadata.hpp"

namespace covey::tree {
namespace {

constexpr std::size_t kFormerMembersKept = 16;

}  // namespace

void ClusterMetadata::change_members(const protocol::Ensemble& before,
                                     const protocol::Ensemble& after) {
  former_members.insert(former_members.end(), before.members.begin(), before.members.end());
  std::erase_if(former_members, [&after](const protocol::Member& member) {
    return after.find(member.id) != nullptr;
  });
  while (former_members.size() > kFormerMembersKept) {
    former_members.erase(former_members.begin());
  }
}

}  // namespace covey::tree
