// The view of a whole branch.

#include <string>
#include <utility>
#include <vector>

#include "core/recipes/branch_viewer.hpp"

namespace covey::recipes {
namespace {

class SubtreeViewer final : public BranchViewer {
 public:
  SubtreeViewer(Jobs& jobs, std::string_view path, ViewListener listener)
      : BranchViewer(jobs, "subtree", path, std::move(listener), kAnyDepth) {}

 private:
  void take_node(const std::string& path, Reply&& node) override;
  Task<Outcome> refresh_with_watches() override;
  void on_watch_event(const client::WatchEvent& event) override;
  Task<Outcome> read_everything();

  bool complete_ = false;  // Every change since the last full read is in `touched_`.
  Paths touched_;
};

void SubtreeViewer::take_node(const std::string& path, Reply&& node) {
  if (node.ok()) {
    put(path, std::move(node));
    return;
  }
  drop(path);
  if (node.status == Status::no_auth) {
    report_unusable(path, node);
  }
}

Task<Outcome> SubtreeViewer::refresh_with_watches() {
  const Paths touched = std::exchange(touched_, {});
  Outcome outcome;
  if (std::exchange(complete_, true)) {
    std::vector<std::string> paths(touched.begin(), touched.end());
    TakeNode take = std::bind_front(&SubtreeViewer::take_node, this);
    outcome = co_await read_nodes(*this, std::move(paths), 0, std::move(take));
  } else {
    outcome = co_await read_everything();
  }
  complete_ = complete_ && outcome.ok();
  co_return outcome;
}

void SubtreeViewer::on_watch_event(const client::WatchEvent& event) {
  if (event.type == client::EventType::read_again) {
    complete_ = false;
  } else {
    touched_.emplace(event.path);
  }
}

// Sets the watch, and then reads level by level. A node that changes meanwhile is read again later.
Task<Outcome> SubtreeViewer::read_everything() {
  const Reply watch = co_await submit_and_watch(op::AddWatch{path(), true});
  if (!watch.ok()) {
    co_return Outcome(watch);
  }
  Paths seen;
  std::vector<std::string> root(1, path());
  TakeNode take = [this, &seen](const std::string& path, Reply&& node) {
    seen.insert(path);
    take_node(path, std::move(node));
  };
  Outcome outcome = co_await read_nodes(*this, std::move(root), kAnyDepth, std::move(take));
  if (outcome.ok()) {
    drop_unless([&seen](std::string_view known) { return seen.contains(known); });
  }
  co_return outcome;
}

}  // namespace

RecipeId Recipes::watch_subtree(std::string_view path, StartOptions start, ViewListener listener) {
  return jobs_->launch(std::make_shared<SubtreeViewer>(*jobs_, path, std::move(listener)),
                       std::move(start));
}

}  // namespace covey::recipes
