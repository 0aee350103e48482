#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/recipes/job.hpp"

namespace covey::recipes {

// The base of every recipe that grants something. A hold rests on ephemeral nodes of one session.
// This class notices its loss and fences writes with it. A subclass's run() takes these steps:
//
//   create the nodes; grant(); await_release_or_loss(); delete the nodes; await_close().
class Hold : public Job {
 public:
  [[nodiscard]] Outcome check() const;
  client::CallId submit_fenced(const client::Operation& request, client::CallOptions options,
                               client::Completion done);
  // Returns the nodes that a fenced write checks.
  [[nodiscard]] std::span<const std::string> granted_nodes() const { return granted_nodes_; }

 protected:
  // The reason to give mark_lost() when a node turns out to be missing.
  static constexpr std::string_view kNodeGone = "its node was deleted, or its session ended";

  Hold(Jobs& jobs, std::string_view kind, std::string_view path, OnOutcome lost);

  // Makes the start succeed with `started`, whose `node` becomes the first of `nodes`. A fenced
  // write checks only that the nodes exist, so no other holder may ever use their paths.
  void grant(std::vector<std::string> nodes, SessionId session, StartResult started);
  // Watches the nodes, and returns when the job has stopped or the hold is lost.
  Task<> await_release_or_loss();
  // Ends the hold without a loss. check() fails from now on, and neither the nodes nor the session
  // are followed any longer.
  void end_grant() { granted_nodes_.clear(); }
  // Keeps the job until it is closed, so that check() and close() can report a loss.
  Task<> await_close();

  // Only the first reason is kept.
  void mark_lost(std::string_view why);
  [[nodiscard]] const Outcome& loss() const { return loss_; }
  // Returns whether this is the client's session, and its deadline has not passed.
  [[nodiscard]] bool is_live(SessionId session) const;

  // An override must also call the function that it overrides.
  void on_event(const client::WatchEvent& event) override;
  void on_session() override;
  [[nodiscard]] Outcome close_outcome() const override { return loss_; }

 private:
  void watch_node(const std::string& node);

  OnOutcome on_lost_;
  std::vector<std::string> granted_nodes_;
  std::vector<std::string> unwatched_nodes_;
  SessionId session_{};
  Outcome loss_;
};

// Returns the name to store in a hold's nodes.
inline BytesView name_or_default(const Jobs& jobs, BytesView name) {
  return name.empty() ? jobs.client().options().holder_name : name;
}

}  // namespace covey::recipes
