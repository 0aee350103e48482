#include "core/server/watches.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/wire/path.hpp"

namespace covey::server {
namespace {

using wire::EventType;

constexpr WatchKinds kOneShot = watch::kData | watch::kChildren;

WatchKinds kinds_that_see(EventType type) {
  switch (type) {
    case EventType::deleted: return watch::kAny;
    case EventType::children_changed: return watch::kChildren | watch::kPersistent;
    default: return watch::kData | watch::kPersistent | watch::kRecursive;
  }
}

}  // namespace

void Watches::add(ConnectionId watcher, BytesView path, WatchKinds kinds) {
  auto watched = by_path_.find(path);
  if (watched == by_path_.end()) {
    watched = by_path_.emplace(Bytes{path}, Watchers{}).first;
  }
  by_watcher_[watcher].insert(&*watched);
  set(*watched, watcher, watched->second[watcher] | kinds);
}

bool Watches::has(ConnectionId watcher, BytesView path, WatchKinds kinds) const {
  const auto watched = by_path_.find(path);
  if (watched == by_path_.end()) {
    return false;
  }
  const auto held = watched->second.find(watcher);
  return held != watched->second.end() && (held->second & kinds) != 0;
}

void Watches::remove(ConnectionId watcher, BytesView path, WatchKinds kinds) {
  if (has(watcher, path, kinds)) {
    Watched& watched = *by_path_.find(path);
    set(watched, watcher, watched.second.at(watcher) & ~kinds);
  }
}

void Watches::remove_all(ConnectionId watcher) {
  for (Watched* watched : std::exchange(by_watcher_[watcher], {})) {
    set(*watched, watcher, 0);
  }
  by_watcher_.erase(watcher);
}

std::vector<ConnectionId> Watches::trigger(EventType type, BytesView path) {
  std::vector<ConnectionId> found;
  if (size_ == 0) {
    return found;
  }
  collect(path, kinds_that_see(type), found);
  if (recursive_ > 0 && type != EventType::children_changed) {
    while (path != "/") {
      path = wire::parent_of(path);
      collect(path, watch::kRecursive, found);
    }
    std::ranges::sort(found);
    found.erase(std::ranges::unique(found).begin(), found.end());
  }
  return found;
}

void Watches::collect(BytesView path, WatchKinds kinds, std::vector<ConnectionId>& found) {
  const auto watched = by_path_.find(path);
  if (watched == by_path_.end()) {
    return;
  }
  const std::size_t first = found.size();
  for (const auto& [watcher, held] : watched->second) {
    if ((held & kinds) != 0) {
      found.push_back(watcher);
    }
  }
  for (std::size_t index = first; index < found.size(); ++index) {
    set(*watched, found[index], watched->second.at(found[index]) & ~(kinds & kOneShot));
  }
}

void Watches::set(Watched& watched, ConnectionId watcher, WatchKinds kinds) {
  const WatchKinds before = std::exchange(watched.second.at(watcher), kinds);
  size_ += std::popcount(kinds) - std::popcount(before);
  recursive_ +=
      std::popcount(kinds & watch::kRecursive) - std::popcount(before & watch::kRecursive);
  if (kinds != 0) {
    return;
  }
  by_watcher_.at(watcher).erase(&watched);
  watched.second.erase(watcher);
  if (watched.second.empty()) {
    by_path_.erase(by_path_.find(watched.first));
  }
}

}  // namespace covey::server
