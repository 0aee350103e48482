#pragma once

// The nodes of a job queue, which docs/recipes.md describes. `Job` is the base of all recipes, so
// this code calls what a queue holds an item.

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/recipes/job.hpp"

namespace covey::recipes {

inline constexpr std::int32_t kMaxItemPriority = 1000;
inline constexpr std::chrono::years kMaxItemDelay{100};

// Returns bad_arguments if an item cannot have this delay.
Outcome check_item_delay(Duration delay);

struct Item {
  // Reads an item from its node's name and data.
  static Item parse(std::string_view name, BytesView stored);
  [[nodiscard]] Bytes stored() const;

  std::int32_t priority = 0;
  // The attempts before this node was made. Each child that the node has had is one more.
  std::int64_t earlier_attempts = 0;
  Bytes data;
};

// The start of a queue, at about one moment.
struct QueueHead : Outcome {
  std::vector<std::string> free;     // These items have no holder. The next one to take is first.
  std::vector<std::string> delayed;  // The one that is due soonest is first.
};

// One job's access to a queue. Each call is sent only in the session that it is given.
class WorkQueue {
 public:
  explicit WorkQueue(Job& job);

  [[nodiscard]] const std::string& ready_path() const { return ready_; }
  [[nodiscard]] const std::string& held_path() const { return held_; }
  [[nodiscard]] const std::string& delayed_path() const { return delayed_; }

  // Makes the queue's directories. If the servers refuse, the job fails.
  Task<> create();
  // Sends the same creates without waiting, unless this client has done so lately or has seen the
  // queue. A put that follows them need not be sent again, so later puts cannot overtake it.
  void create_once();

  // Applies `removals` and adds the items, all in one multi. If the job has already stopped, this
  // is its cleanup, which goes on regardless.
  Task<Reply> add(std::span<const Item> items, Duration delay, std::vector<op::Write> removals,
                  SessionId session);

  // If `watch` is set, any change to the queue wakes the job. Otherwise the result leaves out the
  // items that this client is already trying to claim.
  Task<QueueHead> read_head(bool watch, SessionId session);
  // Estimates how long a delayed item still has to wait. The answer is zero if that is unknown.
  [[nodiscard]] Duration time_until_due(std::string_view delayed) const;
  // Makes those items ready that the servers' clock shows to be due.
  Task<Outcome> move_due(const std::vector<std::string>& delayed, SessionId session);

  // Picks the free item to claim. Pass it to claim_ended() afterwards.
  std::string choose(const std::vector<std::string>& free);
  void claim_ended(const std::string& name, bool conflicted);
  // Records the time that the servers gave to a write which has just been answered.
  void note_server_time(WallTime time);

 private:
  // What one client has learned about a queue. All of it only saves work.
  struct Hints {
    std::size_t held = 0;
    // Workers that all want the first item would mostly fail. So each picks among the first
    // `spread` items, a number that grows with conflicts.
    double spread = 0;
    std::multiset<std::string, std::less<>> claiming;
    std::optional<WallTime> server_time;
    Instant server_time_at;
    bool sequence_used_up = false;
    bool should_exist = false;
  };

  [[nodiscard]] std::string path_for(const Item& item, std::string_view unique, WallTime now,
                                     Duration delay) const;
  // The first reply is for the parents, and the others for the directories.
  std::array<Job::PendingReply, 4> submit_creates();
  Task<Reply> tick(SessionId session, bool is_cleanup);
  Job::PendingReply write(const client::Operation& request, SessionId session, bool is_cleanup);
  Job::PendingReply list(const client::Operation& request, bool watch, SessionId session);

  Job& job_;
  std::string ready_;
  std::string held_;
  std::string delayed_;
  std::shared_ptr<Hints> hints_;
};

}  // namespace covey::recipes
