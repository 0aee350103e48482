#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <boost/unordered/unordered_map.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <vector>

#include "core/base/hash.hpp"
#include "core/base/ids.hpp"
#include "core/wire/protocol.hpp"

namespace covey::server {

// A set of these bits.
using WatchKinds = unsigned;

namespace watch {
inline constexpr WatchKinds kData = 1;
inline constexpr WatchKinds kChildren = 2;
inline constexpr WatchKinds kPersistent = 4;
inline constexpr WatchKinds kRecursive = 8;
inline constexpr WatchKinds kAny = 15;
}  // namespace watch

// Which connection watches which path. Watches are not replicated: they go with their connection.
class Watches {
 public:
  void add(ConnectionId watcher, BytesView path, WatchKinds kinds);
  [[nodiscard]] bool has(ConnectionId watcher, BytesView path, WatchKinds kinds) const;
  void remove(ConnectionId watcher, BytesView path, WatchKinds kinds);
  void remove_all(ConnectionId watcher);

  // The connections to tell of this event, each once. Their one-shot watches are used up.
  std::vector<ConnectionId> trigger(wire::EventType type, BytesView path);

  template <typename Visitor>
  void for_each(Visitor visit) const {
    for (const auto& [path, watchers] : by_path_) {
      for (const auto& [watcher, kinds] : watchers) {
        visit(watcher, path);
      }
    }
  }

  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  using Watchers = std::map<ConnectionId, WatchKinds>;
  using ByPath = boost::unordered_map<Bytes, Watchers, BytesHash, std::equal_to<>>;
  using Watched = ByPath::value_type;

  // The one place that changes a watch. It erases `watched` along with its last watcher.
  void set(Watched& watched, ConnectionId watcher, WatchKinds kinds);
  void collect(BytesView path, WatchKinds kinds, std::vector<ConnectionId>& found);

  ByPath by_path_;
  boost::unordered_flat_map<ConnectionId, boost::unordered_flat_set<Watched*>> by_watcher_;
  std::size_t size_ = 0;
  std::size_t recursive_ = 0;
};

}  // namespace covey::server
