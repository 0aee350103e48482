#include "core/recipes/claim.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <optional>
#include <utility>

#include "core/protocol/path.hpp"

namespace covey::recipes {
namespace {

// Returns the parent's counter of sequence numbers. The cversion that clients see is twice that
// counter, minus the number of children.
std::int64_t children_ever_created(const protocol::Stat& stat) {
  return (static_cast<std::uint32_t>(stat.cversion) +
          static_cast<std::uint32_t>(stat.num_children)) /
         2;
}

}  // namespace

Task<Reply> Claim::list(bool watch) {
  while (!job_.stopped()) {
    Reply listing;
    if (has_nodes()) {
      const op::GetChildren request{parent_};
      const auto pending =
          watch ? job_.submit_and_watch(request, session_) : job_.submit(request, session_);
      listing = co_await pending;
    } else {
      listing = co_await create_and_list();
      if (!has_nodes() || (watch && listing.ok())) {
        continue;
      }
    }

    if (!listing.ok() && listing.status != Status::no_node &&
        listing.status != Status::session_expired) {
      job_.fail_unless_interrupted(listing);
      co_await job_.await_connection();
    } else if (std::ranges::count(listing.names, protocol::name_of(node())) == 0) {
      co_await withdraw();
    } else if (reached_sequence_limit()) {
      co_await withdraw();
      co_await recreate_parent();
    } else if (czxid_ == Zxid{}) {
      co_await read_czxid();
    } else {
      co_return listing;
    }
  }
  co_return Reply();
}

// Makes one attempt. The listing is sent right after the create, so a free lock costs one round
// trip.
Task<Reply> Claim::create_and_list() {
  co_await job_.await_connection();
  if (job_.stopped()) {
    co_return Reply();
  }
  session_ = job_.client().session().id;
  czxid_ = {};
  const std::vector<std::string> prefixes = node_prefixes(role_, job_.client(), permits_);
  std::optional<Job::PendingReply> parents;
  if (std::exchange(parent_missing_, false)) {
    parents = job_.create_parents(join(parent_, "child"), protocol::CreateMode::recipe_parent);
  }
  const Job::PendingReply creation = create(prefixes);
  Job::PendingReply listing = job_.submit(op::GetChildren{parent_}, session_);

  Reply made = co_await creation;
  if (made.ok()) {
    czxid_ = made.results.front().stat.czxid;
    for (Reply& result : made.results) {
      nodes_.push_back(std::move(result.path));
    }
  } else if (made.status == Status::outcome_unknown) {
    co_await find_created_nodes(prefixes);
    if (!has_nodes() || job_.stopped()) {
      co_return Reply();
    }
    listing = job_.submit(op::GetChildren{parent_}, session_);
  } else if (made.status == Status::no_node) {
    parent_missing_ = true;
    if (parents) {
      // Either the parents could not be created, or they were reaped at once.
      const Job::PendingReply& pending = *parents;
      const Reply outcome = co_await pending;
      job_.fail_unless_interrupted(outcome);
    }
  } else if (made.status != Status::bad_arguments) {
    job_.fail_unless_interrupted(made);
  }
  Reply listed = co_await listing;
  if (made.status == Status::bad_arguments && !was_interrupted(listed)) {
    // The server also answers bad_arguments once the parent has no sequence numbers left.
    if (is_queued(role_) && parent_reached_sequence_limit(listed.stat)) {
      co_await recreate_parent();
    } else {
      job_.fail(made);
    }
  }
  co_return listed;
}

Job::PendingReply Claim::create(const std::vector<std::string>& prefixes) {
  const auto mode = is_queued(role_) ? protocol::CreateMode::ephemeral_sequential
                                     : protocol::CreateMode::ephemeral;
  std::vector<std::string> paths(prefixes.size());
  std::vector<op::Write> creates;
  creates.reserve(prefixes.size());
  for (std::size_t index = 0; index < prefixes.size(); ++index) {
    paths[index] = join(parent_, prefixes[index]);
    creates.emplace_back(op::Create{paths[index], data_, mode});
  }
  return job_.submit(op::Multi{creates}, session_);
}

// Finds the nodes after the reply to their create was lost. The sync is needed because this server
// may not have applied the create yet.
Task<> Claim::find_created_nodes(const std::vector<std::string>& prefixes) {
  for (bool session_lives = true; session_lives;) {
    const Job::PendingReply syncing = job_.submit_uncancellable(op::Sync{}, session_);
    const Job::PendingReply listing =
        job_.submit_uncancellable(op::GetEphemerals{parent_}, session_);
    const Reply synced = co_await syncing;
    const Reply own = co_await listing;
    if (synced.ok() && own.ok()) {
      for (const std::string& prefix : prefixes) {
        const std::string start = join(parent_, prefix);
        std::ranges::copy_if(own.names, std::back_inserter(nodes_),
                             [&start](const std::string& path) { return path.starts_with(start); });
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

Task<bool> Claim::withdraw() {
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

bool Claim::reached_sequence_limit() const {
  const std::int64_t limit = job_.jobs().options().sequence_limit;
  return is_queued(role_) && sequence_of(node()).value_or(limit) >= limit;
}

bool Claim::parent_reached_sequence_limit(const protocol::Stat& parent) const {
  return children_ever_created(parent) >= job_.jobs().options().sequence_limit;
}

// Waits for the queue to empty, and then replaces the parent with a copy whose counter is zero.
Task<> Claim::recreate_parent() {
  while (!job_.stopped() && job_.connected()) {
    const Job::PendingReply listing = job_.submit_and_watch(op::GetChildren{parent_});
    const Job::PendingReply reading = job_.submit(op::GetData{parent_});
    const Job::PendingReply reading_acl = job_.submit(op::GetAcl{parent_});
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
        op::Remove{parent_, data.stat.version},
        op::Create{.path = parent_, .data = data.data, .acl = acl.acl}};
    const Reply reply = co_await job_.submit(op::Multi{replacement});
    if (reply.status != Status::not_empty && reply.status != Status::bad_version &&
        reply.status != Status::no_node) {
      job_.fail_unless_interrupted(reply);
    }
  }
}

}  // namespace covey::recipes
