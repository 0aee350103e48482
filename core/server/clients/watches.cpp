#include "core/server/clients/watches.hpp"

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "core/protocol/path.hpp"

namespace covey::server {
namespace {

using protocol::EventType;

// most_watched() looks at every path with this many watchers, and at a sample of the rest.
constexpr std::size_t kPopularWatchers = 16;
constexpr std::size_t kSampledPerShard = 256;

// Returns how much one connection's watches on a path count towards the limits.
std::size_t weight_of(BytesView path) {
  return 1 + (path.size() / 256);
}

WatchKinds kinds_that_see(EventType type) {
  switch (type) {
    case EventType::deleted: return watch::kAny;
    case EventType::children_changed: return watch::kChildren | watch::kPersistent;
    default: return watch::kData | watch::kPersistent | watch::kRecursive;
  }
}

}  // namespace

Watches::Watched* Watches::find(BytesView path) {
  ByPath& shard = by_path_[shard_of(path)];
  const auto found = shard.find(path);
  return found == shard.end() ? nullptr : &*found;
}

bool Watches::add(ConnectionId watcher, BytesView path, WatchKinds kinds) {
  Watched* watched = find(path);
  if (watched == nullptr || !watched->second.contains(watcher)) {
    Held& held = by_watcher_[watcher];
    if (weight_ + weight_of(path) > limit_ || held.weight + weight_of(path) > limit_ / 10) {
      return false;
    }
    if (watched == nullptr) {
      watched = &*by_path_[shard_of(path)].emplace(Bytes{path}, Watchers{}).first;
      ++paths_;
    }
    watchers_ += held.weight == 0 ? 1 : 0;
    held.paths.insert(watched);
    held.weight += weight_of(path);
    weight_ += weight_of(path);
    if (watched->second.size() + 1 == kPopularWatchers) {
      popular_.insert(watched);
    }
  }
  set(*watched, watcher, watched->second[watcher] | kinds);
  return true;
}

bool Watches::has(ConnectionId watcher, BytesView path, WatchKinds kinds) const {
  const ByPath& shard = by_path_[shard_of(path)];
  const auto watched = shard.find(path);
  return watched != shard.end() && watched->second.contains(watcher) &&
         (watched->second.at(watcher) & kinds) != 0;
}

void Watches::remove(ConnectionId watcher, BytesView path, WatchKinds kinds) {
  if (has(watcher, path, kinds)) {
    Watched& watched = *find(path);
    set(watched, watcher, watched.second.at(watcher) & ~kinds);
  }
}

void Watches::remove_all(ConnectionId watcher) {
  for (Watched* watched : std::exchange(by_watcher_[watcher].paths, {})) {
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
      path = protocol::parent_of(path);
      collect(path, watch::kRecursive, found);
    }
    std::ranges::sort(found);
    found.erase(std::ranges::unique(found).begin(), found.end());
  }
  return found;
}

void Watches::collect(BytesView path, WatchKinds kinds, std::vector<ConnectionId>& found) {
  Watched* watched = find(path);
  if (watched == nullptr) {
    return;
  }
  const std::size_t first = found.size();
  for (const auto& [watcher, held] : watched->second) {
    if ((held & kinds) != 0) {
      found.push_back(watcher);
    }
  }
  for (std::size_t index = first; index < found.size(); ++index) {
    set(*watched, found[index], watched->second.at(found[index]) & ~(kinds & watch::kOneShot));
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
  Held& held = by_watcher_.at(watcher);
  held.paths.erase(&watched);
  held.weight -= weight_of(watched.first);
  weight_ -= weight_of(watched.first);
  watchers_ -= held.weight == 0 ? 1 : 0;
  if (watched.second.size() == kPopularWatchers) {
    popular_.erase(&watched);
  }
  watched.second.erase(watcher);
  if (watched.second.empty()) {
    ByPath& shard = by_path_[shard_of(watched.first)];
    shard.erase(shard.find(watched.first));
    --paths_;
  }
}

void Watches::report(Report& report) const {
  report.watches = size_;
  report.watched_paths = paths_;
  report.watching_connections = watchers_;
}

std::vector<WatchedPath> Watches::most_watched(std::size_t count) const {
  std::vector<const Watched*> candidates(popular_.begin(), popular_.end());
  for (const ByPath& shard : by_path_) {
    auto watched = shard.begin();
    for (std::size_t left = std::min(shard.size(), kSampledPerShard); left > 0; --left, ++watched) {
      if (watched->second.size() < kPopularWatchers) {
        candidates.push_back(&*watched);
      }
    }
  }
  const auto top = std::span(candidates).first(std::min(count, candidates.size()));
  std::ranges::partial_sort(candidates, candidates.begin() + std::ssize(top),
                            [](const Watched* one, const Watched* other) {
                              return std::pair(other->second.size(), BytesView{one->first}) <
                                     std::pair(one->second.size(), BytesView{other->first});
                            });
  std::vector<WatchedPath> result;
  for (const Watched* watched : top) {
    result.push_back({watched->first, watched->second.size()});
  }
  return result;
}

}  // namespace covey::server
