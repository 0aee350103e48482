#include "core/server/clients/watches.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/protocol/path.hpp"

namespace covey::server {
namespace {

using protocol::EventType;

// clean_up() and fan_out_to() handle at most this many watches or events in one call.
constexpr std::size_t kWatchesPerStep = 256;

// A watch, and a group with its path, take about this much memory.
constexpr std::size_t kWatchBytes = 24;
constexpr std::size_t kGroupBytes = 200;

std::uint32_t weight_of(BytesView path) {
  return 1 + static_cast<std::uint32_t>(path.size() / 256);
}

bool includes_kind(WatchKinds mask, std::size_t index) {
  return ((mask >> index) & 1U) != 0;
}

WatchKinds kinds_that_see(EventType type) {
  switch (type) {
    case EventType::deleted: return watch::kAny & ~watch::kBranch;
    case EventType::children_changed: return watch::kChildren | watch::kPersistent;
    default: return watch::kData | watch::kPersistent | watch::kRecursive;
  }
}

}  // namespace

Watches::Watcher* Watches::find(ConnectionId connection) const {
  const auto found = by_connection_.find(connection);
  return found == by_connection_.end() ? nullptr : &watchers_[found->second];
}

const Watches::Path* Watches::find(BytesView path) const {
  context_.charge(cost::kLookup + cost::of_bytes(path.size()));
  const PathId* id = by_name_.find(path);
  return id == nullptr ? nullptr : &paths_[*id];
}

WatchKinds Watches::kinds_held(const Watcher& watcher, const Path& path, WatchKinds kinds) {
  WatchKinds held = 0;
  for (std::size_t kind = 0; kind < watch::kKinds; ++kind) {
    if (includes_kind(kinds, kind) && watcher.groups.find(path.groups.at(kind)) != nullptr) {
      held |= 1U << kind;
    }
  }
  return held;
}

bool Watches::add(ConnectionId connection, BytesView path, WatchKinds kind) {
  const auto [known, is_new] = by_connection_.try_emplace(connection);
  if (is_new) {
    known->second = watchers_.add();
    watchers_[known->second].connection = connection;
  }
  const Watcher& watcher = watchers_[known->second];
  const Path* watched = find(path);
  if (watched != nullptr && kinds_held(watcher, *watched, kind) != 0) {
    return true;
  }
  const std::size_t limit = context_.options.max_watches;
  const std::size_t index = std::countr_zero(kind);
  if (weights_.at(index) + weight_of(path) > limit ||
      watcher.weights.at(index) + weight_of(path) > limit / 10) {
    return false;
  }
  const GroupId group = watched != nullptr ? watched->groups.at(index) : kNoGroup;
  join(known->second, group != kNoGroup ? group : add_group(path, index));
  return true;
}

bool Watches::has(ConnectionId connection, BytesView path, WatchKinds kinds) const {
  const Watcher* watcher = find(connection);
  const Path* watched = find(path);
  return watcher != nullptr && watched != nullptr && kinds_held(*watcher, *watched, kinds) != 0;
}

void Watches::remove(ConnectionId connection, BytesView path, WatchKinds kinds) {
  Watcher* watcher = find(connection);
  const Path* watched = find(path);
  if (watcher == nullptr || watched == nullptr) {
    return;
  }
  const WatchKinds held = kinds_held(*watcher, *watched, kinds);
  const auto groups = watched->groups;  // The path may go with its last watch.
  for (std::size_t kind = 0; kind < watch::kKinds; ++kind) {
    if (includes_kind(held, kind)) {
      announce(*watcher, groups.at(kind));
      leave(*watcher, groups.at(kind));
    }
  }
}

void Watches::remove_all(ConnectionId connection) {
  const auto found = by_connection_.find(connection);
  if (found == by_connection_.end()) {
    return;
  }
  Watcher& watcher = watchers_[found->second];
  watcher.connection = {};
  size_ -= watcher.groups.size();
  std::ranges::transform(weights_, watcher.weights, weights_.begin(), std::minus{});
  watching_connections_ -= watcher.groups.empty() ? 0 : 1;
  departed_.insert(watcher.pending.empty() ? departed_.end() : departed_.begin(), found->second);
  by_connection_.erase(found);
}

void Watches::clean_up() {
  Watcher& watcher = watchers_[departed_.front()];
  if (!watcher.pending.empty()) {
    std::size_t dropped = 0;
    watcher.pending.take(kNoEvent, [&](const Event&) { return ++dropped < kWatchesPerStep; });
    context_.charge(cost::of(dropped, cost::kVisit));
    if (watcher.pending.empty()) {  // Another watcher's events are more urgent than these watches.
      departed_.push_back(departed_.front());
      departed_.pop_front();
    }
    return;
  }
  for (const GroupId group : watcher.groups.some_keys(kWatchesPerStep)) {
    leave(watcher, group);
  }
  if (watcher.groups.empty()) {
    context_.charge(cost::kLookup);
    watchers_.remove(departed_.front());
    departed_.pop_front();
  }
}

Watches::GroupId Watches::add_group(BytesView path, std::size_t kind) {
  context_.charge(3 * cost::kLookup);
  const PathId* known = by_name_.find(path);
  const PathId id = known != nullptr ? *known : paths_.add();
  if (known == nullptr) {
    paths_[id].name = path;
    by_name_.insert(paths_[id].name, id);
  }
  watch_bytes_ += kGroupBytes;
  ++group_counts_.at(kind);
  const GroupId group_id = paths_[id].groups.at(kind) = groups_.add();
  Group& group = groups_[group_id];
  group.path = id;
  group.weight = weight_of(path);
  group.kind = static_cast<std::uint8_t>(kind);
  return group_id;
}

void Watches::join(WatcherId id, GroupId group_id) {
  context_.charge(cost::kLookup);
  Watcher& watcher = watchers_[id];
  Group& group = groups_[group_id];
  watching_connections_ += watcher.groups.empty() ? 1 : 0;
  watcher.groups.insert(group_id, static_cast<std::uint32_t>(group.watchers.size()));
  group.watchers.push_back(id);
  if (!group.log.expired()) {
    watcher.since[group_id] = end();
  }
  ++size_;
  weights_.at(group.kind) += group.weight;
  watcher.weights.at(group.kind) += group.weight;
  watch_bytes_ += kWatchBytes;
  update_popularity(group_id, group.watchers.size() - 1);
}

void Watches::leave(Watcher& watcher, GroupId group_id) {
  context_.charge(2 * cost::kLookup);
  Group& group = groups_[group_id];
  const std::uint32_t index = watcher.groups.at(group_id);
  if (index + 1 < group.watchers.size()) {
    group.watchers[index] = group.watchers.back();
    watchers_[group.watchers[index]].groups.at(group_id) = index;
  }
  group.watchers.pop_back();
  watcher.groups.erase(group_id);
  watcher.since.erase(group_id);
  watch_bytes_ -= kWatchBytes;
  if (watcher.connection != ConnectionId{}) {
    --size_;
    weights_.at(group.kind) -= group.weight;
    watcher.weights.at(group.kind) -= group.weight;
    watching_connections_ -= watcher.groups.empty() ? 1 : 0;
  }
  update_popularity(group_id, group.watchers.size() + 1);
  if (group.watchers.empty() && group.path != kNoPath) {
    leave_path(group);
  }
  remove_if_unused(group_id);
}

void Watches::leave_path(Group& group) {
  context_.charge(cost::kLookup);
  const PathId id = std::exchange(group.path, kNoPath);
  Path& path = paths_[id];
  path.groups.at(group.kind) = kNoGroup;
  --group_counts_.at(group.kind);
  if (std::ranges::all_of(path.groups, [](GroupId other) { return other == kNoGroup; })) {
    by_name_.erase(path.name);
    paths_.remove(id);
  }
}

void Watches::remove_if_unused(GroupId group_id) {
  if (const Group& group = groups_[group_id]; group.watchers.empty() && group.fan_outs == 0) {
    groups_.remove(group_id);
    watch_bytes_ -= kGroupBytes;
  }
}

void Watches::update_popularity(GroupId group_id, std::size_t size_before) {
  const std::size_t size = groups_[group_id].watchers.size();
  if (std::bit_width(size) == std::bit_width(size_before)) {
    return;
  }
  if (size_before >= kPopularWatchers) {
    popular_.at(std::bit_width(size_before)).erase(group_id);
  }
  if (size >= kPopularWatchers) {
    popular_.at(std::bit_width(size)).insert(group_id, true);
  }
}

void Watches::trigger(EventType type, BytesView path, const tree::SharedAcl& acl) {
  if (by_name_.empty()) {
    return;
  }
  SharedEvent event;
  const auto add_to_groups = [&](BytesView watched_path, WatchKinds kinds) {
    const Path* watched = find(watched_path);
    if (watched == nullptr) {
      return;
    }
    const auto groups = watched->groups;  // The path may go with its one-shot watches.
    for (std::size_t kind = 0; kind < watch::kKinds; ++kind) {
      if (!includes_kind(kinds, kind) || groups.at(kind) == kNoGroup) {
        continue;
      }
      if (!event) {
        context_.charge(cost::kRequest + cost::of_bytes(path.size()));
        event = events_.add(context_.state->applied(), type, path, acl);
      }
      add_event(groups.at(kind), event);
    }
  };
  add_to_groups(path, kinds_that_see(type));
  if (group_counts_[kRecursiveIndex] > 0 && type != EventType::children_changed) {
    for (BytesView ancestor = path; ancestor != "/";) {
      ancestor = protocol::parent_of(ancestor);
      add_to_groups(ancestor, watch::kRecursive);
    }
  }
}

bool Watches::is_branch_watched(BytesView path) const {
  const Path* watched = has_branch_watches() ? find(path) : nullptr;
  return watched != nullptr && watched->groups[kBranchIndex] != kNoGroup;
}

void Watches::trigger_branch(BytesView path) {
  if (is_branch_watched(path)) {
    context_.charge(cost::kRequest + cost::of_bytes(path.size()));
    add_event(find(path)->groups[kBranchIndex],
              events_.add(context_.state->applied(), EventType::branch_changed, path, {}));
  }
}

void Watches::add_event(GroupId group_id, const SharedEvent& event) {
  Group& group = groups_[group_id];
  std::shared_ptr<EventLog> log = group.log.lock();
  if (includes_kind(watch::kOneShot, group.kind)) {
    group.fired = event;
    leave_path(group);
  } else {
    if (!log) {
      group.log = log = std::make_shared<EventLog>();
    }
    log->append(event);
  }
  if (!std::exchange(group.awaits_fan_out, true)) {
    ++group.fan_outs;
    fan_outs_.push_back({group_id, event->number, std::move(log)});
  }
}

// A fan-out goes from the last watcher to the first. A watcher that leaves meanwhile is replaced by
// the last one, so some may be visited twice, which does no harm, but none is missed.
ConnectionId Watches::fan_out() {
  const GroupId group_id = fan_outs_.front().group;
  Group& group = groups_[group_id];
  if (!progress_) {
    progress_ = {group.watchers.size(), end()};
    group.awaits_fan_out = false;
  }
  std::size_t& left = progress_->watchers_left;
  left = std::min(left, group.watchers.size());
  ConnectionId connection{};
  if (left > 0) {
    Watcher& watcher = watchers_[group.watchers[--left]];
    connection = watcher.connection;
    announce(watcher, group_id);
  }
  if (left == 0) {
    context_.charge(cost::kVisit);
    if (const std::shared_ptr<EventLog>& log = fan_outs_.front().log) {
      log->set_announced(progress_->end);
    }
    progress_.reset();
    fan_outs_.pop_front();
    --group.fan_outs;
    remove_if_unused(group_id);
  }
  return connection;
}

// Only a group that has a fan-out can have events to announce, so either list has all that matter.
void Watches::fan_out_to(ConnectionId connection) {
  Watcher* watcher = find(connection);
  if (watcher == nullptr || std::min(watcher->groups.size(), fan_outs_.size()) > kWatchesPerStep) {
    return;
  }
  if (watcher->groups.size() < fan_outs_.size()) {
    for (const GroupId group : watcher->groups.some_keys(kWatchesPerStep)) {
      announce(*watcher, group);
    }
  } else {
    context_.charge(cost::of(fan_outs_.size(), cost::kVisit));
    for (const FanOut& queued : fan_outs_) {
      if (watcher->groups.find(queued.group) != nullptr) {
        announce(*watcher, queued.group);
      }
    }
  }
  watcher->announced = end();
}

void Watches::announce(Watcher& watcher, GroupId group_id) {
  context_.charge(cost::kLookup);
  const Group& group = groups_[group_id];
  const bool has_departed = watcher.connection == ConnectionId{};
  if (group.fired) {
    if (!has_departed) {
      watcher.pending.add(group.fired);
    }
    leave(watcher, group_id);
  } else if (const auto log = group.log.lock(); log && !has_departed) {
    const auto since = watcher.since.find(group_id);
    watcher.pending.add(raw(group_id), log, since == watcher.since.end() ? 0 : since->second);
  }
}

EventNumber Watches::announced_to(ConnectionId connection) const {
  const Watcher* watcher = fan_outs_.empty() ? nullptr : find(connection);
  return watcher == nullptr || watcher->groups.empty() ? end()
                                                       : std::max(announced(), watcher->announced);
}

PendingEvents* Watches::pending(ConnectionId connection) const {
  Watcher* watcher = find(connection);
  return watcher == nullptr ? nullptr : &watcher->pending;
}

bool Watches::lags_by(ConnectionId connection, std::size_t bytes) const {
  const PendingEvents* events = events_.bytes() > bytes ? pending(connection) : nullptr;
  return events != nullptr && !events->empty() && events_.bytes_from(events->front()) > bytes;
}

// Watchers that have stopped together hold the same events, so closing just one would free nothing.
std::vector<ConnectionId> Watches::lagging_connections() const {
  const bool is_freeing = !departed_.empty() && !watchers_[departed_.front()].pending.empty();
  if (events_.bytes() <= context_.options.max_buffered_bytes || is_freeing) {
    return {};
  }
  context_.charge(cost::of(by_connection_.size(), cost::kLookup));
  std::size_t most = 0;
  for (const auto& [connection, id] : by_connection_) {
    most = std::max(most, watchers_[id].pending.bytes());
  }
  std::vector<ConnectionId> lagging;
  for (const auto& [connection, id] : by_connection_) {
    if (most > 0 && watchers_[id].pending.bytes() >= most - (most / 8)) {
      lagging.push_back(connection);
    }
  }
  return lagging;
}

}  // namespace covey::server
