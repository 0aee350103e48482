#include "core/recipes/partition_member.hpp"

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "core/base/text.hpp"
#include "core/recipes/viewer.hpp"

namespace covey::recipes {
namespace {

// Together with kMaxPartitions, this keeps a multi below the servers' default limit of 1 MiB.
constexpr std::size_t kMaxSharesPerWrite = 512;

}  // namespace

PartitionMember::PartitionMember(Jobs& jobs, std::string_view path, std::int32_t count,
                                 OnShare on_share, OnStarted failed)
    : Job(jobs, "partitions", path),
      claim_(*this, join(path, "members"), Role::partition_member, {}, count),
      on_share_(std::move(on_share)),
      on_failed_(std::move(failed)) {}

Task<> PartitionMember::run() {
  while (!stopped()) {
    Outcome outcome;
    if (std::exchange(members_changed_, false)) {
      outcome = co_await follow_members();
    }
    if (outcome.ok() && !stopped() && !node_.empty() && std::exchange(share_changed_, false)) {
      outcome = co_await read_own_share();
    }

    if (!outcome.ok()) {
      // no_node means that a member has gone since the listing.
      fail_unless_interrupted(outcome.status == Status::no_node ? Outcome() : outcome);
      members_changed_ = share_changed_ = true;
      co_await await_connection();
    } else if (members_changed_) {
      continue;
    } else if (node_.empty()) {
      co_await await_other_process("a member with another number of partitions to be refused");
    } else {
      co_await await_change();
    }
  }
  co_await claim_.withdraw();
}

void PartitionMember::on_event(const client::WatchEvent& event) {
  const bool is_own = event.path == node_;
  share_changed_ = share_changed_ || is_own;
  members_changed_ = members_changed_ || !is_own;
}

void PartitionMember::on_session() {
  if (client().session().id != claim_.session()) {
    forget_node();
    members_changed_ = true;
  }
}

void PartitionMember::forget_node() {
  is_assigner_ = false;
  shares_.reset();
  if (!std::exchange(node_, {}).empty() && !stopped()) {
    on_share_({});
  }
}

void PartitionMember::report_joined() {
  if (node_.empty()) {
    node_ = claim_.node();
    share_changed_ = true;
  }
  if (on_failed_) {
    succeed();
    set_waiting_caller({.done = std::exchange(on_failed_, {})});
  }
}

// The oldest member's count is the right one. A later member that disagrees is about to be refused,
// unless it becomes the oldest first. So we have joined only when every earlier member agrees.
Task<Outcome> PartitionMember::follow_members() {
  const bool watches_list = is_assigner_;
  const Reply members = co_await claim_.list(watches_list);
  if (stopped()) {
    co_return Outcome();
  }
  if (claim_.node() != node_) {
    forget_node();
  }
  const auto earlier = blockers_before(claim_.sequence(), members.names, Role::partition_member);
  if (!earlier.empty() && !agrees(earlier.front())) {
    co_return Outcome{Status::bad_arguments,
                      text("its members share {} partitions, and this call gives {}. To change the "
                           "number, stop every member first",
                           count_of(earlier.front()).value_or(0), claim_.count())};
  }
  const auto dissenter =
      std::ranges::find_if_not(earlier, [this](std::string_view name) { return agrees(name); });
  if (dissenter == earlier.end()) {
    report_joined();
  }

  is_assigner_ = earlier.empty();
  if (!is_assigner_) {
    // A watch on its children reports the node's deletion, and not the changes of its share.
    const std::string ahead =
        join(claim_.parents().front(), dissenter == earlier.end() ? earlier.back() : *dissenter);
    const Reply watched = co_await submit_and_watch(op::GetChildren{ahead}, claim_.session());
    co_return Outcome(watched);
  }
  if (!watches_list) {
    members_changed_ = true;
    co_return Outcome();
  }
  const Outcome outcome = co_await assign(members.names);
  co_return outcome;
}

Task<Outcome> PartitionMember::read_own_share() {
  const Reply own = co_await submit_and_watch(op::GetData{node_}, claim_.session());
  if (own.ok() && !node_.empty() && !stopped()) {
    on_share_(read_share(own.data.value_or(""), claim_.count()));
  }
  co_return Outcome(own);
}

// Each write checks the assigner's own node. So no earlier assigner can write any longer, and the
// shares need to be read only once. A member that joins after that has an empty share.
Task<Outcome> PartitionMember::assign(std::span<const std::string> names) {
  std::vector<std::string> members;
  for (const std::string_view name :
       blockers_before(std::numeric_limits<std::int64_t>::max(), names, Role::partition_member)) {
    if (agrees(name)) {
      members.push_back(join(claim_.parents().front(), name));
    }
  }
  if (!shares_) {
    const Outcome read = co_await read_shares(members);
    if (!read.ok()) {
      co_return read;
    }
  }
  // `shares_` stays unknown from here on, unless every write succeeds.
  Shares known = std::exchange(shares_, {}).value_or(Shares{});
  std::vector<Share> before;
  before.reserve(members.size());
  for (const std::string& member : members) {
    before.push_back(std::move(known[member]));
  }
  known.clear();
  std::vector<Share> after = rebalance(before, claim_.count());

  std::vector<std::string> ranges(members.size());
  std::vector<op::Write> writes{op::Check{claim_.node()}};
  for (std::size_t member = 0; member < members.size(); ++member) {
    if (after[member] != before[member]) {
      ranges[member] = write_share(after[member]);
      writes.emplace_back(op::SetData{members[member], ranges[member]});
    }
    known.emplace(members[member], std::move(after[member]));
    if (writes.size() > (member + 1 < members.size() ? kMaxSharesPerWrite : 1)) {
      const Reply written = co_await submit(op::Multi{writes}, claim_.session());
      if (!written.ok()) {
        co_return Outcome(written);
      }
      writes.resize(1);
    }
  }
  if (is_assigner_) {
    shares_ = std::move(known);
  }
  co_return Outcome();
}

// The sync is needed if the reply to our last write was lost.
Task<Outcome> PartitionMember::read_shares(const std::vector<std::string>& members) {
  const Reply synced = co_await submit(op::Sync{}, claim_.session());
  if (!synced.ok()) {
    co_return Outcome(synced);
  }
  Shares shares;
  PipelinedReads<op::GetData> reads(*this, members, false);
  for (const std::string& member : members) {
    const Reply node = co_await reads.next();
    if (!node.ok()) {
      co_return Outcome(node);
    }
    shares.emplace(member, read_share(node.data.value_or(""), claim_.count()));
  }
  shares_ = std::move(shares);
  co_return Outcome();
}

}  // namespace covey::recipes
