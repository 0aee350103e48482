#include "core/recipes/viewers.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <span>
#include <utility>

#include "core/protocol/path.hpp"
#include "core/recipes/json.hpp"
#include "core/recipes/names.hpp"

namespace covey::recipes {
namespace {

using Names = boost::unordered_flat_set<std::string_view, BytesHash>;

// Asks the same of many paths, and keeps enough calls in flight to hide the round trips.
template <typename Operation>
class PipelinedReads {
 public:
  PipelinedReads(Job& job, const std::vector<std::string>& paths, bool watch)
      : job_(job), unsent_(paths), watch_(watch) {}

  // For each path in turn.
  Job::PendingReply next() {
    constexpr std::size_t kDepth = 512;
    for (; !unsent_.empty() && in_flight_.size() < kDepth; unsent_ = unsent_.subspan(1)) {
      const Operation operation{unsent_.front()};
      in_flight_.push_back(watch_ ? job_.submit_and_watch(operation) : job_.submit(operation));
    }
    Job::PendingReply pending = std::move(in_flight_.front());
    in_flight_.pop_front();
    return pending;
  }

 private:
  Job& job_;
  std::span<const std::string> unsent_;
  bool watch_;
  std::deque<Job::PendingReply> in_flight_;
};

// A failure of one node's own, which leaves the rest of a view good.
bool affects_only_this_node(const Reply& reply) {
  return reply.status == Status::no_node || reply.status == Status::no_auth;
}

}  // namespace

Task<Outcome> ConfigViewer::refresh() {
  Reply node = co_await read_and_watch(op::GetData{path()}, path());
  const bool has_value = view() != nullptr && !view()->entries.empty();
  if (node.ok() && node.stat.data_length == 0 && !required_ && !has_value) {
    node.status = Status::no_node;  // It was made as a parent, and nothing has been published.
  }
  Outcome problem;
  if (node.ok()) {
    problem = validate_json(node.data.value_or(""));
  } else if (node.status != Status::no_node) {
    co_return Outcome(node);
  } else if (required_) {
    problem = {Status::no_node, std::string(meaning_of(Status::no_node))};
  }

  if (!problem.ok() && view() == nullptr) {
    co_return problem;
  }
  if (!problem.ok()) {
    report_unusable(path(), problem);
  } else if (node.ok()) {
    put(path(), std::move(node));
  } else {
    drop(path());
  }
  co_return Outcome();
}

Task<Outcome> LeaderViewer::refresh() {
  while (true) {
    const Reply queue = co_await read_and_watch(op::GetChildren{path()}, path());
    if (!queue.ok() && queue.status != Status::no_node) {
      co_return Outcome(queue);
    }
    const auto candidates =
        blockers_before(std::numeric_limits<std::int64_t>::max(), queue.names, Role::candidate);
    Paths leader;
    if (!candidates.empty()) {
      const std::string& first = *leader.insert(join(path(), candidates.front())).first;
      Reply node = co_await submit(op::GetData{first});
      if (node.status == Status::no_node) {
        continue;
      }
      if (!node.ok()) {
        co_return Outcome(node);
      }
      put(first, std::move(node));
    }
    drop_unless([&leader](std::string_view known) { return leader.contains(known); });
    co_return Outcome();
  }
}

Task<Outcome> ServiceViewer::refresh() {
  const Reply listing = co_await read_and_watch(op::GetChildren{path()}, path());
  if (!listing.ok() && listing.status != Status::no_node) {
    co_return Outcome(listing);
  }
  // This runs for every change of a large service, so it makes paths only for what is new.
  const Names listed(listing.names.begin(), listing.names.end());
  drop_unless(
      [&listed](std::string_view known) { return listed.contains(protocol::name_of(known)); });
  std::vector<std::string> unread;
  for (const std::string& name : listing.names) {
    if (!watched_.contains(name)) {
      unread.push_back(join(path(), name));
    }
  }
  std::ranges::sort(unread);
  PipelinedReads<op::GetData> reads(*this, unread, true);
  for (const std::string& instance : unread) {
    Reply node = co_await reads.next();
    if (!node.ok() && !affects_only_this_node(node)) {
      co_return Outcome(node);
    }
    take_instance(instance, std::move(node));
  }
  co_return Outcome();
}

void ServiceViewer::on_event(const client::WatchEvent& event) {
  if (event.path != path()) {
    watched_.erase(std::string(protocol::name_of(event.path)));
  }
}

void ServiceViewer::take_instance(const std::string& path, Reply&& node) {
  drop(path);
  if (node.status == Status::no_auth) {
    report_unusable(path, node);
  }
  if (!node.ok()) {
    return;
  }
  watched_.emplace(protocol::name_of(path));
  InstanceRecord record = read_instance(node.data.value_or(""));
  if (!record.outcome.ok()) {
    report_unusable(path, record.outcome);
  } else if (record.enabled) {
    put(path, std::move(node), std::move(record.instance));
  }
}

Task<Outcome> SubtreeViewer::refresh() {
  const Paths touched = std::exchange(touched_, {});
  Outcome outcome;
  if (std::exchange(complete_, true)) {
    const std::vector<std::string> paths(touched.begin(), touched.end());
    outcome = co_await read(paths, nullptr);
  } else {
    outcome = co_await read_everything();
  }
  complete_ = complete_ && outcome.ok();
  co_return outcome;
}

void SubtreeViewer::on_event(const client::WatchEvent& event) {
  if (event.type == client::EventType::read_again) {
    complete_ = false;
  } else {
    touched_.emplace(event.path);
  }
}

// Level by level, behind the watch: whatever changes meanwhile is read again afterwards.
Task<Outcome> SubtreeViewer::read_everything() {
  const Reply watch = co_await submit_and_watch(op::AddWatch{path(), true});
  Outcome outcome = watch;
  Paths seen;
  std::vector<std::string> level(1, path());
  while (outcome.ok() && !level.empty()) {
    seen.insert(level.begin(), level.end());
    std::vector<std::string> children;
    outcome = co_await read(level, &children);
    level = std::move(children);
  }
  if (outcome.ok()) {
    drop_unless([&seen](std::string_view known) { return seen.contains(known); });
  }
  co_return outcome;
}

Task<Outcome> SubtreeViewer::read(const std::vector<std::string>& paths,
                                  std::vector<std::string>* children) {
  std::vector<std::string> parents;
  PipelinedReads<op::GetData> reads(*this, paths, false);
  for (const std::string& path : paths) {
    Reply node = co_await reads.next();
    if (node.ok()) {
      if (node.stat.num_children > 0) {
        parents.push_back(path);
      }
      put(path, std::move(node));
    } else if (!affects_only_this_node(node)) {
      co_return Outcome(node);
    } else {
      drop(path);
      if (node.status == Status::no_auth) {
        report_unusable(path, node);
      }
    }
  }
  Outcome outcome;
  if (children != nullptr) {
    outcome = co_await list(parents, *children);
  }
  co_return outcome;
}

Task<Outcome> SubtreeViewer::list(const std::vector<std::string>& parents,
                                  std::vector<std::string>& children) {
  PipelinedReads<op::GetChildren> listings(*this, parents, false);
  for (const std::string& parent : parents) {
    const Reply listing = co_await listings.next();
    if (!listing.ok() && !affects_only_this_node(listing)) {
      co_return Outcome(listing);
    }
    for (const std::string& name : listing.names) {
      children.push_back(join(parent, name));
    }
  }
  co_return Outcome();
}

}  // namespace covey::recipes
