#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <string>
#include <utility>
#include <vector>

#include "core/base/hash.hpp"
#include "core/recipes/branch_viewer.hpp"

namespace covey::recipes {

// The view of a node's children and their data.
class ChildrenViewer : public BranchViewer {
 public:
  // The history also reports what changes below the children. So follow it only if they are leaves.
  ChildrenViewer(Jobs& jobs, std::string_view kind, std::string_view path, ViewListener listener,
                 bool follows_history = false)
      : BranchViewer(jobs, kind, path, std::move(listener), follows_history ? 1 : 0) {}

 protected:
  // Reports a child that has been read. It has no entry unless this calls put().
  virtual void take_child(const std::string& path, Reply&& node) { put(path, std::move(node)); }

 private:
  void take_node(const std::string& path, Reply&& node) final;
  Task<Outcome> refresh_with_watches() final;
  void on_watch_event(const client::WatchEvent& event) final;
  // Lists the children, drops those that have gone, and adds the others that need a read to
  // `unread`.
  Task<Outcome> list(Paths& unread);
  Task<Outcome> read(const Paths& children);

  // The names of the children that have been read, and have not changed since.
  boost::unordered_flat_set<std::string, BytesHash> watched_;
  bool listed_ = false;  // Every change since the last listing is in `touched_`.
  Paths touched_;
};

}  // namespace covey::recipes
