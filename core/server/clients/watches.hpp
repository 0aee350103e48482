#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <boost/unordered/unordered_map.hpp>
#include <cstddef>
#include <functional>
#include <map>
#include <vector>

#include "core/base/hash.hpp"
#include "core/base/ids.hpp"
#include "core/protocol/constants.hpp"
#include "core/server/report.hpp"

namespace covey::server {

// A set of the bits in namespace `watch`.
using WatchKinds = unsigned;

namespace watch {
inline constexpr WatchKinds kData = 1;
inline constexpr WatchKinds kChildren = 2;
inline constexpr WatchKinds kPersistent = 4;
inline constexpr WatchKinds kRecursive = 8;
inline constexpr WatchKinds kOneShot = kData | kChildren;
inline constexpr WatchKinds kAny = kOneShot | kPersistent | kRecursive;
}  // namespace watch

// Records which connection watches which path. A watch is not replicated, and ends with its
// connection.
class Watches {
 public:
  explicit Watches(std::size_t limit) : limit_(limit) {}

  // Returns false if the server, or this watcher, has reached its limit.
  [[nodiscard]] bool add(ConnectionId watcher, BytesView path, WatchKinds kinds);
  [[nodiscard]] bool has(ConnectionId watcher, BytesView path, WatchKinds kinds) const;
  void remove(ConnectionId watcher, BytesView path, WatchKinds kinds);
  void remove_all(ConnectionId watcher);

  // Returns the connections to notify of this event, each once, and removes their one-shot watches.
  std::vector<ConnectionId> trigger(protocol::EventType type, BytesView path);

  template <typename Visitor>
  void for_each(Visitor visit) const {
    for (const ByPath& shard : by_path_) {
      for (const auto& [path, watchers] : shard) {
        for (const auto& [watcher, kinds] : watchers) {
          visit(watcher, path);
        }
      }
    }
  }

  [[nodiscard]] std::vector<WatchedPath> most_watched(std::size_t count) const;
  void report(Report& report) const;

 private:
  using Watchers = std::map<ConnectionId, WatchKinds>;
  using ByPath = boost::unordered_map<Bytes, Watchers, BytesHash, std::equal_to<>>;
  using Watched = ByPath::value_type;

  struct Held {
    boost::unordered_flat_set<Watched*> paths;
    std::size_t weight = 0;
  };

  // Growing one shard of many keeps each rehash short.
  static constexpr std::size_t kShards = 64;

  static std::size_t shard_of(BytesView path) { return (hash_bytes(path) >> 16U) % kShards; }
  [[nodiscard]] Watched* find(BytesView path);

  // Only this function changes a watch. It erases `watched` along with its last watcher.
  void set(Watched& watched, ConnectionId watcher, WatchKinds kinds);
  void collect(BytesView path, WatchKinds kinds, std::vector<ConnectionId>& found);

  std::size_t limit_;
  std::array<ByPath, kShards> by_path_;
  boost::unordered_flat_map<ConnectionId, Held> by_watcher_;
  boost::unordered_flat_set<const Watched*> popular_;
  std::size_t weight_ = 0;
  std::size_t paths_ = 0;
  std::size_t watchers_ = 0;
  std::size_t size_ = 0;
  std::size_t recursive_ = 0;
};

}  // namespace covey::server
