// The counter: a 64-bit number in one node. A Covey leader adds to it in one write. With other
// servers the client reads it, and writes the sum if the version has not changed.

#include "core/protocol/counter.hpp"

#include <algorithm>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/text.hpp"
#include "core/protocol/handshake.hpp"
#include "core/recipes/hold.hpp"
#include "core/recipes/session_pin.hpp"

namespace covey::recipes {
namespace {

// After each conflict, an add waits for a random part of a limit that doubles.
constexpr Milliseconds kFirstConflictPause{2};
constexpr Milliseconds kLongestConflictPause{250};

// Returns the value that a read found. If it found none, the job fails or must read again.
std::optional<std::int64_t> counter_value(Job& job, const Reply& node) {
  if (!node.ok() && node.status != Status::no_node) {
    job.fail_unless_interrupted(node);
    return std::nullopt;
  }
  const auto value = protocol::counter_in(node.data.value_or(""));
  if (!value) {
    job.fail({Status::bad_arguments,
              text("its node holds {}, and a counter is 8 binary bytes. A kazoo Counter's text "
                   "cannot be shared, so use another path",
                   printable(node.data.value_or("").substr(0, 32)))});
  }
  return value;
}

class CounterRead final : public Job {
 public:
  CounterRead(Jobs& jobs, std::string_view path) : Job(jobs, "counter", path) {}

 private:
  Task<> run() override {
    while (!stopped()) {
      const Reply node = co_await read_latest(op::GetData{path()});
      if (const auto value = counter_value(*this, node)) {
        succeed_with_count(*value);
        co_return;
      }
    }
  }
};

class CounterAdd final : public Job {
 public:
  CounterAdd(Jobs& jobs, std::string_view path, std::int64_t amount, RecipeId fence)
      : Job(jobs, "counter", path), amount_(amount), fence_(fence) {}

 private:
  // One client's adds to a counter that need a compare-and-set. The first one writes for the rest.
  using Line = std::list<CounterAdd*>;
  struct Share {
    std::shared_ptr<CounterAdd> add;
    std::int64_t sum;
  };

  Task<> run() override;
  Task<> add_on_leader();
  Task<> add_in_line();
  Task<bool> compare_and_set(const Line& line);
  std::vector<Share> combine(const Line& line, std::int64_t value);
  Task<Reply> write_if_unchanged(const Reply& node, std::int64_t sum);
  void settle(const Outcome& outcome, std::int64_t sum);
  bool read_fence();
  [[nodiscard]] bool leader_can_add() const {
    return client().has_capability(protocol::capability::kCounters) && fence_nodes_.size() <= 1;
  }
  [[nodiscard]] bool is_over() const { return stopped() || !has_waiting_caller(); }

  std::int64_t amount_;
  RecipeId fence_;
  std::vector<std::string> fence_nodes_;
  SessionPin began_in_;
  SessionId session_{};
  bool is_being_written_ = false;
};

Task<> CounterAdd::run() {
  began_in_.pin(client());
  while (!is_over()) {
    co_await await_any_server();
    session_ = began_in_.pin(client());
    if (stopped() || !read_fence()) {
      break;
    }
    if (leader_can_add()) {
      co_await add_on_leader();
    }
    // This also makes a missing node, and explains a refusal by the leader.
    if (!is_over()) {
      co_await add_in_line();
    }
  }
}

// Returns false, and fails the job, if there is a fence that is no longer held.
bool CounterAdd::read_fence() {
  if (fence_ == RecipeId{}) {
    return true;
  }
  const auto hold = jobs().find<Hold>(fence_);
  if (Outcome held = hold ? hold->check() : outcome_of(Status::lock_lost); !held.ok()) {
    fail(held);
    return false;
  }
  fence_nodes_.assign(hold->granted_nodes().begin(), hold->granted_nodes().end());
  return true;
}

Task<> CounterAdd::add_on_leader() {
  const op::AddToCounter request{path(), amount_,
                                 fence_nodes_.empty() ? std::string_view{} : fence_nodes_.front()};
  const Reply reply = co_await submit(request, session_);
  if (reply.status != Status::no_node && reply.status != Status::bad_arguments) {
    settle(reply, protocol::counter_in(reply.data.value_or("")).value_or(0));
  }
}

// Returns when the add is over, or has had its turn to write.
Task<> CounterAdd::add_in_line() {
  const auto line = jobs().shared_state<Line>(path());
  const auto place = line->insert(line->end(), this);
  while (!is_over() && line->front() != this) {
    co_await await_change();
  }
  if (is_being_written_) {
    fail({Status::outcome_unknown, "the add was sent, and may or may not be applied"});
  }
  for (Duration limit = kFirstConflictPause; !is_over();
       limit = std::min<Duration>(2 * limit, kLongestConflictPause)) {
    const bool conflicted = co_await compare_and_set(*line);
    if (!conflicted || leader_can_add()) {
      break;
    }
    const Instant until = client().now() + Duration(client().random() % limit.count());
    while (!stopped() && client().now() < until) {
      wake_after(until - client().now());
      co_await await_change();
    }
  }
  line->erase(place);
  if (!line->empty()) {
    line->front()->wake_after(Duration::zero());
  }
}

// Returns whether another client wrote first.
Task<bool> CounterAdd::compare_and_set(const Line& line) {
  const Reply node = co_await submit(op::GetData{path()}, session_);
  if (node.status == Status::session_expired || node.status == Status::read_only) {
    settle(node, 0);
  }
  const auto value = counter_value(*this, node);
  if (!value || stopped()) {
    co_return false;
  }
  if (!protocol::counter_sum(*value, amount_)) {
    fail({Status::bad_arguments, text("it cannot hold the sum of {} and {}", *value, amount_)});
    co_return false;
  }

  const std::vector<Share> shares = combine(line, *value);
  Reply reply = co_await write_if_unchanged(node, shares.back().sum);
  const bool conflicted = reply.status == Status::bad_version ||
                          reply.status == Status::node_exists || reply.status == Status::no_node;
  for (const auto& [add, sum] : shares) {
    add->is_being_written_ = false;
    if (!conflicted) {
      add->settle(reply, sum);
    }
    if (add.get() != this && add->is_over()) {
      add->wake();
    }
  }
  co_return conflicted;
}

// Returns the adds that can share this one's write, each with the value that it leaves.
std::vector<CounterAdd::Share> CounterAdd::combine(const Line& line, std::int64_t value) {
  std::vector<Share> shares;
  for (CounterAdd* add : line) {
    const auto sum = protocol::counter_sum(value, add->amount_);
    if (!sum || add->fence_ != fence_ || add->session_ != session_ || add->is_over()) {
      break;
    }
    value = *sum;
    add->is_being_written_ = true;
    shares.push_back({std::static_pointer_cast<CounterAdd>(add->shared_from_this()), value});
  }
  return shares;
}

Task<Reply> CounterAdd::write_if_unchanged(const Reply& node, std::int64_t sum) {
  const Bytes data = encode(sum);
  std::vector<op::Write> writes;
  writes.reserve(fence_nodes_.size() + 1);
  for (const std::string& fence : fence_nodes_) {
    writes.emplace_back(op::Check{fence});
  }
  std::optional<PendingReply> parents;
  if (node.ok()) {
    writes.emplace_back(op::SetData{path(), data, node.stat.version});
  } else {
    parents = create_parents(path(), protocol::CreateMode::persistent);
    writes.emplace_back(op::Create{path(), data});
  }
  Reply reply = co_await submit(op::Multi{writes}, session_);
  if (reply.status != Status::no_node || reply.results.empty()) {
    co_return reply;
  }
  if (reply.results.back().status != Status::no_node) {
    reply = {{Status::lock_lost, "the hold was lost, so the add was not applied"}};
  } else if (parents) {
    const PendingReply& pending = *parents;
    const Reply made = co_await pending;
    reply = made.ok() || was_interrupted(made) ? reply : made;
  }
  co_return reply;
}

// Ends the add, unless its write was certainly not applied and may be sent again.
void CounterAdd::settle(const Outcome& outcome, std::int64_t sum) {
  if (outcome.ok()) {
    succeed_with_count(sum);
  } else if (outcome.status == Status::session_expired && fence_ != RecipeId{}) {
    fail({Status::lock_lost, outcome.detail});
  } else {
    fail_unless_repeatable(outcome);
  }
}

}  // namespace

RecipeId Recipes::add_to_counter(std::string_view path, std::int64_t amount, RecipeId fence,
                                 StartOptions start) {
  return jobs_->launch(std::make_shared<CounterAdd>(*jobs_, path, amount, fence), std::move(start));
}

RecipeId Recipes::read_counter(std::string_view path, StartOptions start) {
  return jobs_->launch(std::make_shared<CounterRead>(*jobs_, path), std::move(start));
}

}  // namespace covey::recipes
