#include "core/tree/cluster_facts.hpp"

namespace covey::tree {
namespace {

constexpr std::size_t kFormerMembersKept = 16;

}  // namespace

void ClusterMetadata::change_members(const wire::Ensemble& before, const wire::Ensemble& after) {
  former_members.insert(former_members.end(), before.members.begin(), before.members.end());
  std::erase_if(former_members,
                [&after](const wire::Member& member) { return after.find(member.id) != nullptr; });
  while (former_members.size() > kFormerMembersKept) {
    former_members.erase(former_members.begin());
  }
}

}  // namespace covey::tree
