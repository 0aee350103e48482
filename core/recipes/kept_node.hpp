#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string_view>

#include "core/recipes/job.hpp"

namespace covey::recipes {

// Keeps an ephemeral node in place with its owner's latest data, creating it again in each new
// session.
class KeptNode : public Job {
 public:
  struct Content {
    Bytes data;
    // If the servers refuse a later change, this puts the owner's state back and returns the data
    // for that state. It may be empty, and `data` then returns as it is.
    std::function<Bytes()> restore;
  };

  KeptNode(Jobs& jobs, std::string_view kind, std::string_view path, Content content);

  // `done` may be empty. Otherwise it runs once the node has this content or a later one.
  void change(Content content, OnOutcome done);

 protected:
  virtual void on_stopped() {}

 private:
  enum class NodeState : std::uint8_t { missing, ours, other_session, unknown };

  struct Revision {
    Content content;
    std::uint64_t number = 0;
  };

  struct Caller {
    std::uint64_t revision;
    OnOutcome done;
    client::Timer timeout;
  };

  Task<> run() final;
  void on_event(const client::WatchEvent& /*event*/) final { state_ = NodeState::unknown; }

  // Takes the node one step closer to `wanted_`.
  Task<Outcome> reconcile();
  // Creates the node if it is missing, and otherwise sets its data if it has this version.
  Task<Outcome> write(std::int32_t version);
  Task<> remove();
  void accept(const Revision& revision);
  // Undoes the changes that the servers have not accepted. Returns false if they must stand.
  bool roll_back(const Outcome& refusal);
  void answer_callers(std::uint64_t up_to_revision, const Outcome& outcome);

  Revision wanted_;
  Revision accepted_;
  std::deque<Caller> callers_;
  SessionId session_{};
  NodeState state_ = NodeState::missing;
  bool is_current_ = false;      // The last read found the node as it should be.
  bool has_lost_write_ = false;  // A write got no answer, and may still be applied.
};

// Returns the open node of this kind. If there is none, it returns null and tells `done` why.
template <typename Kind>
std::shared_ptr<Kind> find_kept(Jobs& jobs, RecipeId id, const OnOutcome& done) {
  const auto node = jobs.find<KeptNode>(id);
  if (!node || node->stopped()) {
    jobs.report_later(done, {Status::closed, "the registration has ended"});
    return nullptr;
  }
  auto found = std::dynamic_pointer_cast<Kind>(node);
  if (!found) {
    jobs.report_later(done, {Status::bad_arguments,
                             "the " + node->description() + " does not take this kind of change"});
  }
  return found;
}

}  // namespace covey::recipes
