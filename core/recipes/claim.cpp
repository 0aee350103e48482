#include "core/recipes/claim.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <optional>
#include <utility>

#include "core/base/text.hpp"
#include "core/protocol/path.hpp"

namespace covey::recipes {
namespace {

// A predecessor whose ACL forbids a watch is polled this often.
constexpr Milliseconds kUnwatchablePoll{100};

// Returns the parent's counter of sequence numbers. The cversion that clients see is twice that
// counter, minus the number of children.
std::int64_t children_ever_created(const protocol::Stat& stat) {
  return (static_cast<std::uint32_t>(stat.cversion) +
          static_cast<std::uint32_t>(stat.num_children)) /
         2;
}

Task<std::vector<Reply>> await_all(std::vector<Job::PendingReply> calls) {
  std::vector<Reply> replies;
  replies.reserve(calls.size());
  for (const Job::PendingReply& call : calls) {
    Reply reply = co_await call;
    replies.push_back(std::move(reply));
  }
  co_return replies;
}

}  // namespace

Task<std::vector<Reply>> Claim::list_all(bool watch) {
  while (!job_.stopped()) {
    std::vector<Reply> listings;
    if (has_nodes()) {
      Task<std::vector<Reply>> listing = await_all(submit_listings(watch));
      listings = co_await listing;
    } else {
      listings = co_await create_and_list();
      if (!has_nodes() || job_.stopped() || (watch && listings.front().ok())) {
        continue;
      }
    }
    const bool usable = co_await check_listings(listings);
    if (usable) {
      co_return listings;
    }
  }
  co_return std::vector<Reply>(parents_.size());
}

Task<Reply> Claim::list(bool watch) {
  std::vector<Reply> listings = co_await list_all(watch);
  co_return std::move(listings.front());
}

// Each waiter watches only its predecessor, so a release wakes one process. The predecessor may
// have given up without ever holding, so each wake-up lists the whole queue again.
Task<> Claim::await_first_in_line(bool tries_once, std::string_view what) {
  while (!job_.stopped()) {
    const std::vector<Reply> queues = co_await list_all();
    std::vector<std::string_view> blockers;
    std::string_view parent;
    for (std::size_t queue = 0; !job_.stopped() && blockers.empty() && queue < queues.size();
         ++queue) {
      blockers = blockers_before(sequence(queue), queues[queue].names, role_);
      parent = parents_[queue];
    }
    if (blockers.empty()) {
      break;
    }
    if (!tries_once) {
      // Unlike exists, a get leaves no watch on a node that has already gone.
      const std::string ahead = join(parent, blockers.back());
      const Reply predecessor = co_await job_.submit_and_watch(op::GetData{ahead}, session_);
      if (predecessor.status == Status::no_auth) {
        job_.wake_after(kUnwatchablePoll);
      } else if (predecessor.status == Status::no_node) {
        continue;
      } else if (!predecessor.ok()) {
        job_.fail_unless_interrupted(predecessor);
        continue;
      }
    }
    std::string awaited = text("{}, which is first in line{}", printable(blockers.front()),
                               queues.size() > 1 ? " for " + printable(parent) : "");
    if (!what.empty()) {
      awaited = what;
    }
    co_await job_.await_other_process(std::move(awaited));
  }
}

Claim::PendingReplies Claim::submit_listings(bool watch) {
  PendingReplies calls;
  calls.reserve(parents_.size());
  for (const std::string& parent : parents_) {
    const op::GetChildren request{parent};
    calls.push_back(watch ? job_.submit_and_watch(request, session_)
                          : job_.submit(request, session_));
  }
  return calls;
}

// Returns whether the listings can be used. If not, it has prepared for the next attempt.
Task<bool> Claim::check_listings(const std::vector<Reply>& listings) {
  for (std::size_t parent = 0; parent < parents_.size(); ++parent) {
    const Reply& listing = listings[parent];
    if (!listing.ok() && listing.status != Status::no_node &&
        listing.status != Status::session_expired) {
      job_.fail_unless_interrupted(listing);
      co_await job_.await_connection();
      co_return false;
    }
    if (std::ranges::count(listing.names, protocol::name_of(node(parent))) == 0) {
      co_await withdraw();
      co_return false;
    }
    if (reached_sequence_limit(parent)) {
      co_await withdraw();
      co_await recreate_parent(parents_[parent]);
      co_return false;
    }
  }
  if (czxid_ == Zxid{}) {
    co_await read_czxid();
    co_return false;
  }
  co_return true;
}

// Makes one attempt. The listings are sent right after the create, so a free lock costs one round
// trip.
Task<std::vector<Reply>> Claim::create_and_list() {
  std::vector<Reply> listed;
  co_await job_.await_connection();
  if (job_.stopped()) {
    co_return listed;
  }
  session_ = job_.client().session().id;
  czxid_ = {};
  const std::vector<std::string> names = node_prefixes(role_, job_.client(), count_);
  std::vector<std::string> prefixes;
  PendingReplies making_parents;
  for (const std::string& parent : parents_) {
    for (const std::string& name : names) {
      prefixes.push_back(join(parent, name));
    }
    if (parent_missing_) {
      making_parents.push_back(
          job_.create_parents(prefixes.back(), protocol::CreateMode::recipe_parent));
    }
  }
  const Job::PendingReply creation = create(prefixes);
  Task<std::vector<Reply>> listing = await_all(submit_listings(false));

  Reply made = co_await creation;
  parent_missing_ = made.status == Status::no_node;
  if (made.ok()) {
    czxid_ = made.results.front().stat.czxid;
    for (Reply& result : made.results) {
      nodes_.push_back(std::move(result.path));
    }
  } else if (made.status == Status::outcome_unknown) {
    co_await find_created_nodes(prefixes);
    if (nodes_.size() != prefixes.size() || job_.stopped()) {
      co_await withdraw();
      co_return listed;
    }
    listing = await_all(submit_listings(false));
  } else if (parent_missing_) {
    // If we tried to create the parents, either that failed or they were reaped at once.
    for (const Job::PendingReply& pending : making_parents) {
      const Reply outcome = co_await pending;
      job_.fail_unless_interrupted(outcome);
    }
  } else if (made.status != Status::bad_arguments) {
    job_.fail_unless_interrupted(made);
  }
  listed = co_await listing;
  if (made.status == Status::bad_arguments && std::ranges::none_of(listed, was_interrupted)) {
    // The server also answers bad_arguments once a parent has no sequence numbers left.
    const auto exhausted = std::ranges::find_if(
        listed, [this](const Reply& one) { return parent_reached_sequence_limit(one.stat); });
    if (is_queued(role_) && exhausted != listed.end()) {
      co_await recreate_parent(parents_[static_cast<std::size_t>(exhausted - listed.begin())]);
    } else {
      job_.fail(made);
    }
  }
  co_return listed;
}

Job::PendingReply Claim::create(const std::vector<std::string>& prefixes) {
  const auto mode = is_queued(role_) ? protocol::CreateMode::ephemeral_sequential
                                     : protocol::CreateMode::ephemeral;
  std::vector<op::Write> creates;
  creates.reserve(prefixes.size());
  for (const std::string& prefix : prefixes) {
    creates.emplace_back(op::Create{prefix, data_, mode});
  }
  return job_.submit(op::Multi{creates}, session_);
}

// Finds the nodes after the reply to their create was lost. The sync is needed because this server
// may not have applied the create yet.
Task<> Claim::find_created_nodes(const std::vector<std::string>& prefixes) {
  const op::GetEphemerals request{parents_.size() == 1 ? std::string_view(parents_.front()) : "/"};
  for (bool session_lives = true; session_lives;) {
    const Job::PendingReply syncing = job_.submit_uncancellable(op::Sync{}, session_);
    const Job::PendingReply listing = job_.submit_uncancellable(request, session_);
    const Reply synced = co_await syncing;
    const Reply own = co_await listing;
    if (synced.ok() && own.ok()) {
      for (const std::string& prefix : prefixes) {
        std::ranges::copy_if(
            own.names, std::back_inserter(nodes_),
            [&prefix](const std::string& path) { return path.starts_with(prefix); });
      }
      co_return;
    }
    session_lives = co_await job_.await_retry(synced.ok() ? own.status : synced.status, session_);
  }
}

// The czxid is unknown after a lost reply, and with a ZooKeeper whose multi returns no Stat.
Task<> Claim::read_czxid() {
  const Reply reply = co_await job_.submit(op::Exists{node()}, session_);
  czxid_ = reply.stat.czxid;
  if (reply.status != Status::no_node) {
    job_.fail_unless_interrupted(reply);
  }
}

void Claim::share(Claim& other) {
  if (!other.sharers_) {
    other.sharers_ = std::make_shared<std::monostate>();
  }
  sharers_ = other.sharers_;
  parents_ = other.parents_;
  role_ = other.role_;
  nodes_ = other.nodes_;
  session_ = other.session_;
  czxid_ = other.czxid_;
}

Task<bool> Claim::withdraw() {
  if (sharers_.use_count() > 1) {
    nodes_.clear();
  }
  sharers_.reset();
  bool intact = true;
  bool maybe_deleted = false;  // One of our deletes was sent but not answered.
  while (has_nodes()) {
    std::vector<op::Write> deletes;
    deletes.reserve(nodes_.size());
    for (const std::string& node : nodes_) {
      deletes.emplace_back(op::Remove{node});
    }
    const Reply reply = co_await job_.submit_uncancellable(op::Multi{deletes}, session_);
    if (reply.ok()) {
      break;
    }
    if (reply.status == Status::no_node && !reply.results.empty()) {
      const auto missing = std::ranges::find(reply.results, Status::no_node, &Reply::status);
      nodes_.erase(nodes_.begin() + (missing - reply.results.begin()));
      intact = intact && maybe_deleted;
      continue;
    }
    maybe_deleted = maybe_deleted || reply.status == Status::outcome_unknown;
    const bool try_again = co_await job_.await_retry(reply.status, session_);
    if (!try_again) {
      const bool refused = !was_interrupted(reply) && reply.status != Status::closed;
      if (refused) {
        job_.client().logger().error("The nodes of {} stay until the session ends: {}",
                                     job_.description(), reply.detail);
      }
      intact = intact && (refused || reply.status == Status::closed);
      break;
    }
  }
  nodes_.clear();
  co_return intact;
}

bool Claim::reached_sequence_limit(std::size_t parent) const {
  const std::int64_t limit = job_.jobs().options().sequence_limit;
  return is_queued(role_) && sequence_of(node(parent)).value_or(limit) >= limit;
}

bool Claim::parent_reached_sequence_limit(const protocol::Stat& parent) const {
  return children_ever_created(parent) >= job_.jobs().options().sequence_limit;
}

// Waits for the queue to empty, and then replaces the parent with a copy whose counter is zero.
Task<> Claim::recreate_parent(const std::string& parent) {
  while (!job_.stopped() && job_.connected()) {
    const Job::PendingReply listing = job_.submit_and_watch(op::GetChildren{parent});
    const Job::PendingReply reading = job_.submit(op::GetData{parent});
    const Job::PendingReply reading_acl = job_.submit(op::GetAcl{parent});
    const Reply children = co_await listing;
    const Reply data = co_await reading;
    const Reply acl = co_await reading_acl;
    for (const Reply* read : std::array{&children, &data, &acl}) {
      if (read->status != Status::no_node) {
        job_.fail_unless_interrupted(*read);
      }
    }
    if (!children.ok() || !data.ok() || !acl.ok() || !parent_reached_sequence_limit(acl.stat)) {
      co_return;
    }
    if (!children.names.empty()) {
      co_await job_.await_other_process("its node to empty, as its sequence numbers are used up");
      continue;
    }
    const std::array<op::Write, 2> replacement{
        op::Remove{parent, data.stat.version},
        op::Create{.path = parent, .data = data.data, .acl = acl.acl}};
    const Reply reply = co_await job_.submit(op::Multi{replacement});
    if (reply.status != Status::not_empty && reply.status != Status::bad_version &&
        reply.status != Status::no_node) {
      job_.fail_unless_interrupted(reply);
    }
  }
}

}  // namespace covey::recipes
