#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/hash.hpp"
#include "core/client/call.hpp"

namespace covey::client {

// Tracks which watchers watch which paths, like ZooKeeper's ZKWatchManager. A server keeps one
// watch per path and kind for the whole connection. Watchers share that watch, and it is removed
// with the last of them. Paths in this class include the chroot.
class WatchManager {
 public:
  using Remover = std::function<void(std::string_view path, protocol::WatcherType type)>;

  WatchManager(std::string_view chroot, Remover remove_from_server)
      : chroot_(chroot), remove_from_server_(std::move(remove_from_server)) {}

  WatcherId add_watcher(WatchHandler handler);
  void remove_watcher(WatcherId id);

  // Call this when a call is queued. If the call sets a watch, the server's watch is not removed
  // until settle(), because the removal would be sent after the call and undo it.
  void expect(const Call& call);
  // Call this when the call has been answered with this status, or never will be answered.
  void settle(const Call& call, Status status);

  void deliver(const protocol::WatchEvent& event);

  // Returns the calls that restore every watch on a new connection. Each has about `batch_bytes` at
  // most.
  [[nodiscard]] std::vector<Call> set_watches_calls(Zxid last_seen, std::size_t batch_bytes) const;
  // Sends read_again to the watchers of persistent watches, whose missed events no server replays.
  void ask_to_read_again();

  [[nodiscard]] std::size_t size() const { return watchers_.size() + paths_.size(); }
  [[nodiscard]] std::size_t paths() const { return paths_.size(); }

 private:
  struct Watch {
    std::vector<WatcherId> watchers;
    std::size_t expected = 0;
    bool on_server = false;

    [[nodiscard]] bool wanted() const { return !watchers.empty() || expected > 0; }
  };
  struct Watched {
    std::array<Watch, 5> kinds;
    bool node_missing = false;  // The node was missing when the data watch was set.

    Watch& operator[](WatchKind kind) { return kinds.at(raw(kind)); }
    const Watch& operator[](WatchKind kind) const { return kinds.at(raw(kind)); }
  };
  struct Watcher {
    // The handler is shared because it may remove its own watcher while it runs.
    std::shared_ptr<WatchHandler> handler;
    boost::unordered_flat_set<std::string, BytesHash, std::equal_to<>> paths;
  };

  void remove_unwanted(std::string_view path);
  void collect_on_path(const protocol::WatchEvent& event, std::vector<WatcherId>& recipients);
  void collect_recursive(std::string_view path, std::vector<WatcherId>& recipients) const;
  void notify(std::vector<WatcherId> recipients, EventType type, std::string_view path);

  std::string_view chroot_;
  Remover remove_from_server_;
  boost::unordered_flat_map<std::string, Watched, BytesHash, std::equal_to<>> paths_;
  boost::unordered_flat_map<WatcherId, Watcher> watchers_;
  WatcherId last_id_{};
};

}  // namespace covey::client
