#pragma once

#include <string>
#include <vector>

#include "core/recipes/branch.hpp"
#include "core/recipes/viewer.hpp"

namespace covey::recipes {

// A view of a branch, down to some depth. It follows the history, so it needs one watch, shows the
// state at one zxid, and only catches up after a reconnect. Once the server has refused it the
// history, or hidden any part of it, it uses ordinary watches for good.
class BranchViewer : public Viewer {
 public:
  // A view with a depth of zero always uses ordinary watches.
  BranchViewer(Jobs& jobs, std::string_view kind, std::string_view path, ViewListener listener,
               std::size_t depth)
      : Viewer(jobs, kind, path, std::move(listener)), depth_(depth), follows_history_(depth > 0) {}

 protected:
  // Reports a node that has been read. It has no entry unless this calls put().
  virtual void take_node(const std::string& path, Reply&& node) = 0;
  // These two stand in for refresh() and on_event() while the view uses ordinary watches.
  virtual Task<Outcome> refresh_with_watches() = 0;
  virtual void on_watch_event(const client::WatchEvent& event) = 0;

 private:
  Task<Outcome> refresh() final;
  void on_event(const client::WatchEvent& event) final;
  void on_session() final;
  Task<Outcome> catch_up();
  Task<Outcome> reload();
  void apply(Change change);

  std::size_t depth_;
  bool follows_history_;
  bool needs_reload_ = true;
  HistoryReader reader_{*this, {.persists = false}};
  Branch branch_{*this, reader_, depth_};
  std::vector<Batch> unapplied_;
};

}  // namespace covey::recipes
