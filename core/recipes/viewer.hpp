#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/recipes/job.hpp"
#include "core/recipes/view.hpp"

namespace covey::recipes {

using Paths = std::set<std::string, std::less<>>;

// The loop that all views share: read the nodes, publish the view, wait for a change, and repeat.
class Viewer : public Job {
 public:
  Viewer(Jobs& jobs, std::string_view kind, std::string_view path, ViewListener listener)
      : Job(jobs, kind, path), listener_(std::move(listener)) {}

  [[nodiscard]] const View* view() const { return loaded_ ? &view_ : nullptr; }

 protected:
  // Reads whatever may have changed, and sets watches that wake the job on the next change. After a
  // failure, the loop calls this again.
  virtual Task<Outcome> refresh() = 0;

  // refresh() reports what it finds with these. The view shows nothing of it until refresh()
  // returns.
  void put(const std::string& path, Reply&& node, std::optional<Instance> instance = {});
  void put(std::shared_ptr<const ViewEntry> entry);
  void drop(const std::string& path);
  void drop_unless(const std::function<bool(std::string_view path)>& is_kept);
  // Reports a node that cannot be used. The node's last entry stays, unless drop() was called
  // first.
  void report_unusable(const std::string& path, const Outcome& problem);

  // Opens the view as stale, with this entry unless it is null. It does nothing once the view has
  // loaded or stopped.
  void open_stale(const std::shared_ptr<const ViewEntry>& entry);

  // Submits a GetData or a GetChildren, with a watch that also fires when a missing node is
  // created.
  Task<Reply> read_and_watch(client::Operation request, std::string_view path);

  void on_session() override;

 private:
  Task<> run() final;
  void commit();
  void publish(const Outcome& failure);

  ViewListener listener_;
  View view_;
  bool loaded_ = false;
  bool disconnected_ = false;  // The client has been disconnected since refresh() last began.
  bool notification_pending_ = false;
  // A null entry is to be dropped.
  std::map<std::string, std::shared_ptr<const ViewEntry>> staged_;
  std::map<std::string, Outcome> problems_;
  Paths changed_;
};

// Runs one kind of read on many paths, with enough calls in flight to hide the round trips.
template <typename Operation>
class PipelinedReads {
 public:
  PipelinedReads(Job& job, const std::vector<std::string>& paths, bool watch)
      : job_(job), unsent_(paths), watch_(watch) {}

  // Returns the reply for the next path.
  Job::PendingReply next() {
    constexpr std::size_t kDepth = 512;
    for (; !unsent_.empty() && in_flight_.size() < kDepth; unsent_ = unsent_.subspan(1)) {
      const Operation operation{unsent_.front()};
      in_flight_.push_back(watch_ ? job_.submit_and_watch(operation) : job_.submit(operation));
    }
    Job::PendingReply pending = std::move(in_flight_.front());
    in_flight_.pop_front();
    return pending;
  }

 private:
  Job& job_;
  std::span<const std::string> unsent_;
  bool watch_;
  std::deque<Job::PendingReply> in_flight_;
};

// Returns whether a failed read concerns only that node, so that the rest of the view is still
// good.
inline bool affects_only_this_node(const Reply& reply) {
  return reply.status == Status::no_node || reply.status == Status::no_auth;
}

}  // namespace covey::recipes
