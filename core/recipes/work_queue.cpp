#include "core/recipes/work_queue.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/limits.hpp"
#include "core/base/parse.hpp"
#include "core/base/text.hpp"
#include "core/recipes/names.hpp"

namespace covey::recipes {
namespace {

// A ready item's name starts with its rank, so that a higher priority sorts first. A delayed item's
// name starts with its due time, and ends with its rank.
constexpr std::size_t kRankDigits = 3;
constexpr std::size_t kDueDigits = 12;

// A listing has room for this many more items than it is expected to need.
constexpr std::size_t kSpareNames = 16;
// One write makes at most this many delayed items ready. It takes no more once it has these bytes.
constexpr std::uint32_t kDueItemsAtOnce = 16;
constexpr std::size_t kDueBytesAtOnce = 64 * kKiB;

// One conflict may only mean that a server lagged, so it takes two to leave the exact order. With
// this decay, the spread settles where about 7% of claims conflict.
constexpr double kMinSpread = 0.5;
constexpr double kMaxSpread = 256;
constexpr double kSpreadDecay = 0.95;

std::string rank_for(std::int32_t priority) {
  return text("{:03x}", kMaxItemPriority - priority);
}

// Returns the number in a name's first `digits` characters, if a dash follows them.
std::optional<std::int64_t> hex_prefix(std::string_view name, std::size_t digits) {
  return name.find('-') == digits ? parse_number<std::int64_t>(name.substr(0, digits), 16)
                                  : std::nullopt;
}

// The zxid of a write is unique and rises, so it can stand in for a sequence number.
std::string unique_name(const protocol::Stat& tick, std::size_t index) {
  return text("z{:016x}{:x}", raw(tick.mzxid), index);
}

}  // namespace

Outcome check_item_delay(Duration delay) {
  return delay >= Duration::zero() && delay <= kMaxItemDelay
             ? Outcome{}
             : Outcome{Status::bad_arguments, "a job's delay must be from zero to 100 years"};
}

Item Item::parse(std::string_view name, BytesView stored) {
  const std::string rank(name.find('-') == kRankDigits ? name.substr(0, kRankDigits)
                                                       : name.substr(name.rfind('-') + 1));
  const std::int64_t priority =
      kMaxItemPriority - hex_prefix(rank + '-', kRankDigits).value_or(kMaxItemPriority);
  const std::size_t line_end = stored.find('\n');
  const auto attempts = line_end == BytesView::npos
                            ? std::nullopt
                            : parse_number<std::int64_t>(stored.substr(0, line_end));
  return {static_cast<std::int32_t>(priority), attempts.value_or(0),
          Bytes(attempts ? stored.substr(line_end + 1) : stored)};
}

Bytes Item::stored() const {
  return text("{}\n", earlier_attempts).append(data);
}

WorkQueue::WorkQueue(Job& job)
    : job_(job),
      ready_(join(job.path(), "jobs")),
      held_(join(job.path(), "held")),
      delayed_(join(job.path(), "delayed")),
      hints_(job.jobs().shared_state<Hints>(job.path())) {}

std::array<Job::PendingReply, 4> WorkQueue::submit_creates() {
  hints_->should_exist = true;
  return {job_.create_parents(held_, protocol::CreateMode::persistent),
          job_.submit(op::Create{held_}), job_.submit(op::Create{delayed_}),
          job_.submit(op::Create{ready_})};
}

void WorkQueue::create_once() {
  if (!hints_->should_exist) {
    submit_creates();
  }
}

Task<> WorkQueue::create() {
  const auto creates = submit_creates();
  const Job::PendingReply& parents = creates.front();
  const Reply path = co_await parents;
  for (const Job::PendingReply& directory : std::span(creates).subspan(1)) {
    const Reply made = co_await directory;
    if (made.status != Status::node_exists) {
      job_.fail_unless_interrupted(made.status == Status::no_node ? path : made);
    }
  }
}

Task<Reply> WorkQueue::add(std::span<const Item> items, Duration delay,
                           std::vector<op::Write> removals, SessionId session) {
  const bool is_cleanup = job_.stopped();
  const bool is_delayed = delay > Duration::zero();
  // The directory's version is 1 once its sequence numbers are used up, and 0 until then.
  for (int guess = 0; guess < 2; ++guess) {
    const bool used_up = hints_->sequence_used_up;
    const bool is_sequential = !is_delayed && !used_up;
    Reply clock;
    if (!is_sequential) {
      clock = co_await tick(session, is_cleanup);
      if (!clock.ok()) {
        co_return clock;
      }
    }
    if (job_.stopped() && !is_cleanup) {
      co_return Reply{outcome_of(Status::cancelled)};
    }

    std::vector<op::Write> writes = removals;
    if (!is_delayed) {
      writes.emplace_back(op::Check{ready_, static_cast<std::int32_t>(used_up)});
    }
    const auto mode = is_sequential ? protocol::CreateMode::persistent_sequential
                                    : protocol::CreateMode::persistent;
    std::vector<std::pair<std::string, Bytes>> nodes;
    nodes.reserve(items.size());
    for (const Item& item : items) {
      const std::string unique = is_sequential ? "" : unique_name(clock.stat, nodes.size());
      const auto& [path, data] =
          nodes.emplace_back(path_for(item, unique, clock.stat.mtime, delay), item.stored());
      writes.emplace_back(op::Create{path, data, mode});
    }
    Reply reply = co_await write(op::Multi{writes}, session, is_cleanup);
    if (reply.ok() && is_sequential &&
        sequence_of(reply.results.back().path) >= job_.jobs().options().sequence_limit) {
      job_.client().submit(op::SetData{ready_, "no sequence numbers are left", 0}, {}, {});
    }
    if (reply.status != Status::bad_version) {
      co_return reply;
    }
    hints_->sequence_used_up = !used_up;
  }
  co_return Reply{{Status::bad_arguments,
                   text("{} has been changed by something other than a queue", printable(ready_))}};
}

std::string WorkQueue::path_for(const Item& item, std::string_view unique, WallTime now,
                                Duration delay) const {
  const std::string rank = rank_for(item.priority);
  if (delay <= Duration::zero()) {
    return join(ready_, text("{}-{}", rank, unique));
  }
  // The servers round their time down to a millisecond.
  const std::int64_t due = raw(now) + std::chrono::ceil<Milliseconds>(delay).count() + 1;
  return join(delayed_, text("{:012x}-{}-{}", due, unique, rank));
}

// Only a write tells the servers' time. Repeating this one does no harm.
Task<Reply> WorkQueue::tick(SessionId session, bool is_cleanup) {
  Reply reply = co_await write(op::SetData{delayed_, ""}, session, is_cleanup);
  if (reply.ok()) {
    note_server_time(reply.stat.mtime);
  } else if (reply.status == Status::outcome_unknown) {
    reply.status = Status::unavailable;
  }
  co_return reply;
}

Task<QueueHead> WorkQueue::read_head(bool watch, SessionId session) {
  QueueHead head;
  for (std::size_t spare = kSpareNames;; spare *= 2) {
    const auto limit = static_cast<std::uint32_t>(hints_->held + hints_->claiming.size() +
                                                  static_cast<std::size_t>(hints_->spread) + spare);
    const Job::PendingReply listing_held = list(op::GetChildren{held_}, watch, session);
    const Job::PendingReply listing_delayed =
        list(op::GetChildrenPage{delayed_, {}, kDueItemsAtOnce}, watch, session);
    const Job::PendingReply listing_ready =
        list(op::GetChildrenPage{ready_, {}, limit}, watch, session);
    Reply held = co_await listing_held;
    Reply delayed = co_await listing_delayed;
    Reply ready = co_await listing_ready;
    for (const Reply* listing : std::array{&held, &delayed, &ready}) {
      if (!listing->ok()) {
        co_return QueueHead{*listing};
      }
    }

    hints_->should_exist = true;
    hints_->held = held.names.size();
    std::ranges::sort(held.names);
    const bool has_more = ready.names.size() == limit;
    std::erase_if(ready.names, [&](const std::string& name) {
      return !hex_prefix(name, kRankDigits) || std::ranges::binary_search(held.names, name) ||
             (!watch && hints_->claiming.contains(name));
    });
    if (!ready.names.empty() || !has_more || job_.stopped()) {
      std::erase_if(delayed.names,
                    [](const std::string& name) { return !hex_prefix(name, kDueDigits); });
      head.free = std::move(ready.names);
      head.delayed = std::move(delayed.names);
      co_return head;
    }
  }
}

Duration WorkQueue::time_until_due(std::string_view delayed) const {
  if (!hints_->server_time) {
    return Duration::zero();
  }
  const Milliseconds wait{hex_prefix(delayed, kDueDigits).value_or(0) - raw(*hints_->server_time)};
  return std::clamp<Milliseconds>(wait, {}, kMaxItemDelay) -
         (job_.client().now() - hints_->server_time_at);
}

Task<Outcome> WorkQueue::move_due(const std::vector<std::string>& delayed, SessionId session) {
  const Reply clock = co_await tick(session, false);
  if (!clock.ok()) {
    co_return Outcome(clock);
  }
  std::vector<std::string> paths;
  std::vector<Job::PendingReply> reads;
  for (const std::string& name : delayed) {
    if (hex_prefix(name, kDueDigits) <= raw(clock.stat.mtime)) {
      reads.push_back(job_.submit(op::GetData{paths.emplace_back(join(delayed_, name))}, session));
    }
  }

  std::vector<Item> items;
  std::vector<op::Write> removals;
  std::size_t bytes = 0;
  for (std::size_t index = 0; index < reads.size(); ++index) {
    const Job::PendingReply& pending = reads[index];
    const Reply node = co_await pending;
    bytes += node.stat.data_length;
    if (!node.ok() && node.status != Status::no_node) {
      co_return Outcome(node);
    }
    if (node.ok() && (items.empty() || bytes <= kDueBytesAtOnce)) {
      items.push_back(Item::parse(delayed[index], node.data.value_or("")));
      removals.emplace_back(op::Remove{paths[index]});
    }
  }
  if (items.empty() || job_.stopped()) {
    co_return Outcome();
  }
  const Reply moved = co_await add(items, Duration::zero(), removals, session);
  // Another worker may have moved them first.
  co_return moved.status == Status::no_node ? Outcome() : Outcome(moved);
}

std::string WorkQueue::choose(const std::vector<std::string>& free) {
  const std::string_view rank = std::string_view(free.front()).substr(0, kRankDigits);
  const auto equals = static_cast<std::size_t>(std::ranges::count_if(
      free, [rank](const std::string& name) { return name.starts_with(rank); }));
  const std::size_t choices =
      std::clamp<std::size_t>(static_cast<std::size_t>(hints_->spread), 1, equals);
  return *hints_->claiming.insert(free[job_.client().random() % choices]);
}

void WorkQueue::claim_ended(const std::string& name, bool conflicted) {
  hints_->claiming.erase(hints_->claiming.find(name));
  hints_->spread =
      std::min(std::max(hints_->spread, kMinSpread) * (conflicted ? 2 : kSpreadDecay), kMaxSpread);
}

void WorkQueue::note_server_time(WallTime time) {
  hints_->server_time = time;
  hints_->server_time_at = job_.client().now();
}

Job::PendingReply WorkQueue::write(const client::Operation& request, SessionId session,
                                   bool is_cleanup) {
  return is_cleanup ? job_.submit_uncancellable(request, session) : job_.submit(request, session);
}

Job::PendingReply WorkQueue::list(const client::Operation& request, bool watch, SessionId session) {
  return watch ? job_.submit_and_watch(request, session) : job_.submit(request, session);
}

}  // namespace covey::recipes
