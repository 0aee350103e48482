#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/recipes/job.hpp"
#include "core/recipes/names.hpp"

namespace covey::recipes {

// A contender's ephemeral nodes under one parent, created together and deleted together. They
// belong to one session, and their names to one attempt, so they are never mistaken for another's.
class Claim {
 public:
  Claim(Job& job, std::string parent, Role role, BytesView data, std::int32_t permits = 0)
      : job_(job), parent_(std::move(parent)), role_(role), data_(data), permits_(permits) {}

  // Lists the parent in the session that owns the nodes. It first places them, if it has not yet or
  // they have gone. The listing holds them, unless the job has stopped.
  Task<Reply> list(bool watch = false);

  // Deletes the nodes, for as long as that takes. False if something else got there first.
  Task<bool> withdraw();

  [[nodiscard]] bool placed() const { return !nodes_.empty(); }
  [[nodiscard]] const std::string& parent() const { return parent_; }
  [[nodiscard]] Role role() const { return role_; }
  // These describe the first node, while it is placed.
  [[nodiscard]] const std::string& node() const { return nodes_.front(); }
  [[nodiscard]] std::int64_t sequence() const { return sequence_of(node()).value_or(0); }
  [[nodiscard]] Zxid created() const { return created_; }
  [[nodiscard]] SessionId session() const { return session_; }

 private:
  Task<Reply> place();
  Job::Answer create(const std::vector<std::string>& stems);
  Task<> find(const std::vector<std::string>& stems);
  Task<> learn_creation();
  Task<> renew_parent();
  [[nodiscard]] bool numbers_are_used_up() const;
  [[nodiscard]] bool is_worn_out(const wire::Stat& parent) const;

  Job& job_;
  std::string parent_;
  Role role_;
  Bytes data_;
  std::int32_t permits_;  // Of a lessee's semaphore.

  std::vector<std::string> nodes_;
  SessionId session_{};
  Zxid created_{};
  bool parent_missing_ = false;
};

}  // namespace covey::recipes
