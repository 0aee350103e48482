#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "core/recipes/job.hpp"
#include "core/recipes/names.hpp"

namespace covey::recipes {

// One contender's ephemeral nodes, which are created together and deleted together. The nodes
// belong to one session, and their names are unique to one attempt, so they are never mistaken for
// another contender's. A claim on several parents has the same place in all their queues, relative
// to any other claim.
class Claim {
 public:
  // `count` is a semaphore's number of permits, or the number of partitions.
  Claim(Job& job, std::vector<std::string> parents, Role role, BytesView data,
        std::int32_t count = 0)
      : job_(job), parents_(std::move(parents)), role_(role), data_(data), count_(count) {}
  Claim(Job& job, std::string parent, Role role, BytesView data, std::int32_t count = 0)
      : Claim(job, std::vector{std::move(parent)}, role, data, count) {}

  // Lists each parent in the session that owns the nodes, first creating the nodes if they do not
  // exist. The listings include them, unless the job has stopped.
  Task<std::vector<Reply>> list_all(bool watch = false);
  // Works as list_all() does, for a claim on one parent.
  Task<Reply> list(bool watch = false);
  // Returns when no conflicting node is ahead in any queue, or the job has stopped. A timeout says
  // that the job waited for `what`, or by default for the first node in line.
  Task<> await_first_in_line(bool tries_once, std::string_view what = {});

  // Takes the place of `other` as well. The last of the claims that share the nodes deletes them.
  void share(Claim& other);
  // Deletes the nodes, however long that takes. Returns false if something else deleted them first.
  Task<bool> withdraw();

  [[nodiscard]] bool has_nodes() const { return !nodes_.empty(); }
  [[nodiscard]] const std::vector<std::string>& parents() const { return parents_; }
  [[nodiscard]] Role role() const { return role_; }
  [[nodiscard]] std::int32_t count() const { return count_; }
  // These describe the first node under a parent, and are valid while has_nodes() is true.
  [[nodiscard]] const std::string& node(std::size_t parent = 0) const {
    return nodes_[parent * nodes_.size() / parents_.size()];
  }
  [[nodiscard]] std::int64_t sequence(std::size_t parent = 0) const {
    return sequence_of(node(parent)).value_or(0);
  }
  [[nodiscard]] Zxid czxid() const { return czxid_; }
  [[nodiscard]] SessionId session() const { return session_; }

 private:
  using PendingReplies = std::vector<Job::PendingReply>;

  PendingReplies submit_listings(bool watch);
  Task<bool> check_listings(const std::vector<Reply>& listings);
  Task<std::vector<Reply>> create_and_list();
  Job::PendingReply create(const std::vector<std::string>& prefixes);
  Task<> find_created_nodes(const std::vector<std::string>& prefixes);
  Task<> read_czxid();
  Task<> recreate_parent(const std::string& parent);
  [[nodiscard]] bool reached_sequence_limit(std::size_t parent) const;
  [[nodiscard]] bool parent_reached_sequence_limit(const protocol::Stat& parent) const;

  Job& job_;
  std::vector<std::string> parents_;
  Role role_;
  Bytes data_;
  std::int32_t count_;

  std::vector<std::string> nodes_;  // Each parent has as many as the others, in the same order.
  std::shared_ptr<std::monostate> sharers_;  // Its use count is the number of claims on the nodes.
  SessionId session_{};
  Zxid czxid_{};
  bool parent_missing_ = false;
};

}  // namespace covey::recipes
