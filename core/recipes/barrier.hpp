#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/recipes/claim.hpp"
#include "core/recipes/job.hpp"

namespace covey::recipes {

// The double barrier of Curator and kazoo: a node per member, and `ready` once there are enough.
// A round is the members older than `ready`. Later ones wait for the next round, so a path can be
// used in a loop, and a `ready` left by crashed members lets nobody through.
class Barrier final : public Job {
 public:
  Barrier(Jobs& jobs, std::string_view path, std::int32_t parties);

  [[nodiscard]] bool can_leave() const { return round_ != Zxid{} && !leaving_ && !stopped(); }
  void leave(StartOptions start);

 private:
  Task<> run() override;
  void on_event(const client::WatchEvent& event) override;

  Task<> await_earlier_attempts();
  Task<> enter();
  Task<> create_ready(const std::vector<std::string>& names);
  Task<> await_round_end(Zxid round);
  // The members of that round who are still there; nothing if that could not be read.
  Task<std::optional<std::vector<std::string>>> members_of(Zxid round);
  Task<> remove_ready(Zxid round);

  std::size_t parties_;
  std::string ready_path_;
  Claim claim_;
  Zxid round_{};  // When `ready` was created, once we have entered.
  bool saw_ready_created_ = false;
  bool leaving_ = false;
};

}  // namespace covey::recipes
