// The view of an election's leader. The candidates are holds, in hold.cpp.

#include <limits>
#include <string>
#include <utility>

#include "core/recipes/names.hpp"
#include "core/recipes/viewer.hpp"

namespace covey::recipes {
namespace {

class LeaderViewer final : public Viewer {
 public:
  LeaderViewer(Jobs& jobs, std::string_view path, ViewListener listener)
      : Viewer(jobs, "election", path, std::move(listener)) {}

 private:
  Task<Outcome> refresh() override;
};

Task<Outcome> LeaderViewer::refresh() {
  while (true) {
    const Reply queue = co_await read_and_watch(op::GetChildren{path()}, path());
    if (!queue.ok() && queue.status != Status::no_node) {
      co_return Outcome(queue);
    }
    const auto candidates =
        blockers_before(std::numeric_limits<std::int64_t>::max(), queue.names, Role::candidate);
    Paths leader;
    if (!candidates.empty()) {
      const std::string& first = *leader.insert(join(path(), candidates.front())).first;
      Reply node = co_await submit(op::GetData{first});
      if (node.status == Status::no_node) {
        continue;
      }
      if (!node.ok()) {
        co_return Outcome(node);
      }
      put(first, std::move(node));
    }
    drop_unless([&leader](std::string_view known) { return leader.contains(known); });
    co_return Outcome();
  }
}

}  // namespace

RecipeId Recipes::watch_leader(std::string_view path, StartOptions start, ViewListener listener) {
  return jobs_->launch(std::make_shared<LeaderViewer>(*jobs_, path, std::move(listener)),
                       std::move(start));
}

}  // namespace covey::recipes
