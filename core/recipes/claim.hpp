#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/recipes/job.hpp"
#include "core/recipes/names.hpp"

namespace covey::recipes {

// One contender's ephemeral nodes under one parent, which are created together and deleted
// together. The nodes belong to one session, and their names are unique to one attempt, so they are
// never mistaken for another contender's.
class Claim {
 public:
  Claim(Job& job, std::string parent, Role role, BytesView data, std::int32_t permits = 0)
      : job_(job), parent_(std::move(parent)), role_(role), data_(data), permits_(permits) {}

  // Lists the parent in the session that owns the nodes, first creating the nodes if they do not
  // exist. The listing includes them, unless the job has stopped.
  Task<Reply> list(bool watch = false);

  // Deletes the nodes, however long that takes. Returns false if something else deleted them first.
  Task<bool> withdraw();

  [[nodiscard]] bool has_nodes() const { return !nodes_.empty(); }
  [[nodiscard]] const std::string& parent() const { return parent_; }
  [[nodiscard]] Role role() const { return role_; }
  [[nodiscard]] std::int32_t permits() const { return permits_; }
  // These describe the first node, and are valid while has_nodes() is true.
  [[nodiscard]] const std::string& node() const { return nodes_.front(); }
  [[nodiscard]] std::int64_t sequence() const { return sequence_of(node()).value_or(0); }
  [[nodiscard]] Zxid czxid() const { return czxid_; }
  [[nodiscard]] SessionId session() const { return session_; }

 private:
  Task<Reply> create_and_list();
  Job::PendingReply create(const std::vector<std::string>& prefixes);
  Task<> find_created_nodes(const std::vector<std::string>& prefixes);
  Task<> read_czxid();
  Task<> recreate_parent();
  [[nodiscard]] bool reached_sequence_limit() const;
  [[nodiscard]] bool parent_reached_sequence_limit(const protocol::Stat& parent) const;

  Job& job_;
  std::string parent_;
  Role role_;
  Bytes data_;
  std::int32_t permits_;  // Only a semaphore's lease uses this.

  std::vector<std::string> nodes_;
  SessionId session_{};
  Zxid czxid_{};
  bool parent_missing_ = false;
};

}  // namespace covey::recipes
