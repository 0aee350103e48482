#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/recipes/assignment.hpp"
#include "core/recipes/claim.hpp"
#include "core/recipes/job.hpp"

namespace covey::recipes {

// A place among the members that share out partitions.
//
// The oldest member is the assigner. It alone watches the list of members, and it writes each
// member's share into that member's node. Any other member watches only its own node, and waits for
// its predecessor to go. A share only says which partitions to ask for. The partitions' locks are
// what keeps two members from owning one.
class PartitionMember final : public Job {
 public:
  using OnShare = std::function<void(Share)>;

  // `failed` runs when the job stops, if its start had succeeded.
  PartitionMember(Jobs& jobs, std::string_view path, std::int32_t count, OnShare on_share,
                  OnStarted failed);

 private:
  using Shares = std::map<std::string, Share, std::less<>>;  // The key is the member's node.

  Task<> run() override;
  void on_event(const client::WatchEvent& event) override;
  void on_session() override;

  Task<Outcome> follow_members();
  Task<Outcome> read_own_share();
  Task<Outcome> assign(std::span<const std::string> names);
  Task<Outcome> read_shares(const std::vector<std::string>& members);
  void forget_node();
  void report_joined();
  [[nodiscard]] bool agrees(std::string_view name) const {
    return count_of(name) == claim_.count();
  }

  Claim claim_;
  OnShare on_share_;
  OnStarted on_failed_;

  std::string node_;  // This is empty until the earlier members are known to agree on the count.
  bool members_changed_ = true;
  bool share_changed_ = false;
  bool is_assigner_ = false;
  std::optional<Shares> shares_;  // Only the assigner knows these, once it has read them.
};

}  // namespace covey::recipes
