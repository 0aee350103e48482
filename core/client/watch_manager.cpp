#include "core/client/watch_manager.hpp"

#include <algorithm>
#include <utility>

#include "core/protocol/path.hpp"

namespace covey::client {
namespace {

constexpr std::array kKinds{WatchKind::data, WatchKind::children, WatchKind::persistent,
                            WatchKind::recursive, WatchKind::branch};

protocol::WatcherType watcher_type_of(WatchKind kind) {
  constexpr std::array kTypes{protocol::WatcherType::data, protocol::WatcherType::children,
                              protocol::WatcherType::persistent, protocol::WatcherType::recursive,
                              protocol::WatcherType::branch};
  return kTypes.at(raw(kind));
}

bool fires(WatchKind kind, protocol::EventType type) {
  if (kind == WatchKind::branch || type == protocol::EventType::branch_changed) {
    return kind == WatchKind::branch && type == protocol::EventType::branch_changed;
  }
  if (type == protocol::EventType::read_again) {
    return kind == WatchKind::data || kind == WatchKind::children;
  }
  const bool about_children = type == protocol::EventType::children_changed;
  switch (kind) {
    case WatchKind::children: return about_children || type == protocol::EventType::deleted;
    case WatchKind::persistent: return true;
    default: return !about_children;
  }
}

struct WatchBatch {
  protocol::SetWatchesRequest one_shot{};
  protocol::PersistentWatches lasting;
  std::size_t bytes = 0;

  std::vector<BytesView>& list_for(WatchKind kind, bool node_missing) {
    switch (kind) {
      case WatchKind::data: return node_missing ? one_shot.exist : one_shot.data;
      case WatchKind::children: return one_shot.children;
      case WatchKind::persistent: return lasting.persistent;
      default: return lasting.recursive;
    }
  }

  Call request(Zxid last_seen) {
    one_shot.last_seen = last_seen;
    if (lasting.persistent.empty() && lasting.recursive.empty()) {
      return {.opcode = protocol::Opcode::set_watches, .body = encode(one_shot)};
    }
    return {.opcode = protocol::Opcode::set_watches2, .body = encode(one_shot, lasting)};
  }
};

}  // namespace

WatcherId WatchManager::add_watcher(WatchHandler handler) {
  last_id_ = successor(last_id_);
  watchers_[last_id_].handler = std::make_shared<WatchHandler>(std::move(handler));
  return last_id_;
}

void WatchManager::remove_watcher(WatcherId id) {
  const auto found = watchers_.find(id);
  if (found == watchers_.end()) {
    return;
  }
  const Watcher watcher = std::move(found->second);
  watchers_.erase(found);
  for (const std::string& path : watcher.paths) {
    for (Watch& watch : paths_.at(path).kinds) {
      std::erase(watch.watchers, id);
    }
    remove_unwanted(path);
  }
}

void WatchManager::expect(const Call& call) {
  if (call.watch) {
    ++paths_[std::string(call.path())][*call.watch].expected;
  }
}

void WatchManager::settle(const Call& call, Status status) {
  if (!call.watch) {
    return;
  }
  const std::string_view path = call.path();
  Watched& watched = paths_.find(path)->second;
  Watch& watch = watched[*call.watch];
  --watch.expected;
  const bool missing = status == Status::no_node && call.opcode == protocol::Opcode::exists;
  if (status == Status::ok || missing) {
    watch.on_server = true;
    if (call.watch == WatchKind::data) {
      watched.node_missing = missing;
    }
    const auto watcher = watchers_.find(call.watcher);
    if (watcher != watchers_.end() && !call.abandoned &&
        std::ranges::count(watch.watchers, call.watcher) == 0) {
      watch.watchers.push_back(call.watcher);
      watcher->second.paths.emplace(path);
    }
  }
  remove_unwanted(path);
}

// Removes unwanted watches from the server, and forgets a path that has no watches left.
void WatchManager::remove_unwanted(std::string_view path) {
  const auto found = paths_.find(path);
  Watched& watched = found->second;
  if (std::ranges::none_of(watched.kinds, &Watch::wanted)) {
    if (std::ranges::any_of(watched.kinds, &Watch::on_server)) {
      // Before 3.9, ZooKeeper removes persistent watches only with this type.
      remove_from_server_(path, protocol::WatcherType::any);
    }
    paths_.erase(found);
    return;
  }
  for (const WatchKind kind : kKinds) {
    if (!watched[kind].wanted() && std::exchange(watched[kind].on_server, false)) {
      remove_from_server_(path, watcher_type_of(kind));
    }
  }
}

void WatchManager::deliver(const protocol::WatchEvent& event) {
  const bool read_again = event.type == protocol::EventType::read_again ||
                          event.type == protocol::EventType::branch_changed;
  if (!read_again &&
      (event.type < protocol::EventType::created ||
       event.type > protocol::EventType::children_changed || !event.path.starts_with('/'))) {
    return;
  }
  std::vector<WatcherId> recipients;
  collect_on_path(event, recipients);
  if (fires(WatchKind::recursive, event.type)) {
    collect_recursive(event.path, recipients);
  }
  notify(std::move(recipients), read_again ? EventType::read_again : EventType{raw(event.type)},
         event.path);
}

// Adds the watchers of the event's own path to `recipients`, and removes their one-shot watches.
void WatchManager::collect_on_path(const protocol::WatchEvent& event,
                                   std::vector<WatcherId>& recipients) {
  const auto found = paths_.find(event.path);
  if (found == paths_.end()) {
    return;
  }
  Watched& watched = found->second;
  for (const WatchKind kind : kKinds) {
    Watch& watch = watched[kind];
    if (fires(kind, event.type)) {
      recipients.insert(recipients.end(), watch.watchers.begin(), watch.watchers.end());
      if (kind != WatchKind::persistent && kind != WatchKind::recursive) {
        watch.watchers.clear();
        // A server that sends read_again keeps its watch.
        watch.on_server = watch.on_server && event.type == protocol::EventType::read_again;
      }
    }
  }
  for (const WatcherId id : recipients) {
    if (std::ranges::none_of(watched.kinds, [id](const Watch& watch) {
          return std::ranges::count(watch.watchers, id) > 0;
        })) {
      watchers_.at(id).paths.erase(event.path);
    }
  }
  remove_unwanted(event.path);
}

void WatchManager::collect_recursive(std::string_view path,
                                     std::vector<WatcherId>& recipients) const {
  while (path != "/") {
    path = protocol::parent_of(path);
    if (const auto found = paths_.find(path); found != paths_.end()) {
      const auto& watchers = found->second[WatchKind::recursive].watchers;
      recipients.insert(recipients.end(), watchers.begin(), watchers.end());
    }
  }
}

void WatchManager::notify(std::vector<WatcherId> recipients, EventType type,
                          std::string_view path) {
  std::ranges::sort(recipients);
  recipients.erase(std::ranges::unique(recipients).begin(), recipients.end());
  const WatchEvent event{type, without_chroot(path, chroot_)};
  for (const WatcherId id : recipients) {
    if (const auto found = watchers_.find(id); found != watchers_.end()) {
      const auto handler = found->second.handler;
      (*handler)(event);
    }
  }
}

std::vector<Call> WatchManager::set_watches_calls(Zxid last_seen, std::size_t batch_bytes) const {
  std::vector<Call> requests;
  WatchBatch batch;
  for (const auto& [path, watched] : paths_) {
    for (const WatchKind kind : kKinds) {
      if (watched[kind].watchers.empty() || kind == WatchKind::branch) {
        continue;
      }
      const std::size_t bytes = sizeof(std::int32_t) + path.size();
      if (batch.bytes > 0 && batch.bytes + bytes > batch_bytes) {
        requests.push_back(std::exchange(batch, {}).request(last_seen));
      }
      batch.list_for(kind, watched.node_missing).emplace_back(path);
      batch.bytes += bytes;
    }
  }
  if (batch.bytes > 0) {
    requests.push_back(batch.request(last_seen));
  }
  return requests;
}

void WatchManager::ask_to_read_again() {
  std::vector<std::pair<std::string, std::vector<WatcherId>>> deliveries;
  for (const auto& [path, watched] : paths_) {
    std::vector<WatcherId> recipients = watched[WatchKind::persistent].watchers;
    const auto& recursive = watched[WatchKind::recursive].watchers;
    recipients.insert(recipients.end(), recursive.begin(), recursive.end());
    if (!recipients.empty()) {
      deliveries.emplace_back(path, std::move(recipients));
    }
  }
  for (auto& [path, recipients] : deliveries) {
    notify(std::move(recipients), EventType::read_again, path);
  }
}

}  // namespace covey::client
