// The view of a whole branch.

#include <string>
#include <utility>
#include <vector>

#include "core/recipes/names.hpp"
#include "core/recipes/viewer.hpp"

namespace covey::recipes {
namespace {

class SubtreeViewer final : public Viewer {
 public:
  SubtreeViewer(Jobs& jobs, std::string_view path, ViewListener listener)
      : Viewer(jobs, "subtree", path, std::move(listener)) {}

 private:
  Task<Outcome> refresh() override;
  void on_event(const client::WatchEvent& event) override;
  Task<Outcome> read_everything();
  // Reads the nodes. If `children` is not null, this appends the paths of their children to it.
  Task<Outcome> read(const std::vector<std::string>& paths, std::vector<std::string>* children);
  Task<Outcome> list(const std::vector<std::string>& parents, std::vector<std::string>& children);

  bool complete_ = false;  // Every change since the last full read is in `touched_`.
  Paths touched_;
};

Task<Outcome> SubtreeViewer::refresh() {
  const Paths touched = std::exchange(touched_, {});
  Outcome outcome;
  if (std::exchange(complete_, true)) {
    const std::vector<std::string> paths(touched.begin(), touched.end());
    outcome = co_await read(paths, nullptr);
  } else {
    outcome = co_await read_everything();
  }
  complete_ = complete_ && outcome.ok();
  co_return outcome;
}

void SubtreeViewer::on_event(const client::WatchEvent& event) {
  if (event.type == client::EventType::read_again) {
    complete_ = false;
  } else {
    touched_.emplace(event.path);
  }
}

// Sets the watch, and then reads level by level. A node that changes meanwhile is read again later.
Task<Outcome> SubtreeViewer::read_everything() {
  const Reply watch = co_await submit_and_watch(op::AddWatch{path(), true});
  Outcome outcome = watch;
  Paths seen;
  std::vector<std::string> level(1, path());
  while (outcome.ok() && !level.empty()) {
    seen.insert(level.begin(), level.end());
    std::vector<std::string> children;
    outcome = co_await read(level, &children);
    level = std::move(children);
  }
  if (outcome.ok()) {
    drop_unless([&seen](std::string_view known) { return seen.contains(known); });
  }
  co_return outcome;
}

Task<Outcome> SubtreeViewer::read(const std::vector<std::string>& paths,
                                  std::vector<std::string>* children) {
  std::vector<std::string> parents;
  PipelinedReads<op::GetData> reads(*this, paths, false);
  for (const std::string& path : paths) {
    Reply node = co_await reads.next();
    if (node.ok()) {
      if (node.stat.num_children > 0) {
        parents.push_back(path);
      }
      put(path, std::move(node));
    } else if (!affects_only_this_node(node)) {
      co_return Outcome(node);
    } else {
      drop(path);
      if (node.status == Status::no_auth) {
        report_unusable(path, node);
      }
    }
  }
  Outcome outcome;
  if (children != nullptr) {
    outcome = co_await list(parents, *children);
  }
  co_return outcome;
}

Task<Outcome> SubtreeViewer::list(const std::vector<std::string>& parents,
                                  std::vector<std::string>& children) {
  PipelinedReads<op::GetChildren> listings(*this, parents, false);
  for (const std::string& parent : parents) {
    const Reply listing = co_await listings.next();
    if (!listing.ok() && !affects_only_this_node(listing)) {
      co_return Outcome(listing);
    }
    for (const std::string& name : listing.names) {
      children.push_back(join(parent, name));
    }
  }
  co_return Outcome();
}

}  // namespace

RecipeId Recipes::watch_subtree(std::string_view path, StartOptions start, ViewListener listener) {
  return jobs_->launch(std::make_shared<SubtreeViewer>(*jobs_, path, std::move(listener)),
                       std::move(start));
}

}  // namespace covey::recipes
