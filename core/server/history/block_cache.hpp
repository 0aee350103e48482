#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <compare>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "core/server/context.hpp"
#include "core/storage/log_reader.hpp"
#include "core/zab/history.hpp"

namespace covey::server {

// Reads the log and the snapshots for clients, one block at a time and on a lane of its own. It
// keeps the last few blocks for a moment, so its memory does not depend on the number of readers.
class BlockCache {
 public:
  struct Key {
    Zxid zxid{};  // The log after this zxid, or the snapshot with it.
    std::optional<std::uint32_t> snapshot_part;

    auto operator<=>(const Key&) const = default;
  };

  struct Block {
    Key key;
    bool is_missing = true;  // The file has been purged, or cannot be read.
    std::vector<storage::LogEntry> entries;
    Bytes part;
    storage::LogCursor next;  // For a snapshot, only the offset is set.

    // Returns the entry that has the transaction after `zxid`, or null.
    [[nodiscard]] const storage::LogEntry* entry_continuing(Zxid zxid) const;
  };

  using Wake = std::function<void(ConnectionId)>;

  // The log on disk must be complete up to `log.evicted()`.
  BlockCache(Context& context, const zab::History& log, Wake wake)
      : context_(context), log_(log), wake_(std::move(wake)) {}

  // Returns null if the block has to be loaded. The result is valid until the next turn.
  [[nodiscard]] const Block* find(const Key& key) const;
  // Wakes the connection once the block is here. A connection waits for one block at a time.
  void load(const Key& key, ConnectionId connection);
  void cancel(ConnectionId connection) { wanted_.erase(connection); }
  // Call this when the files have been replaced.
  void clear();
  void end_turn();

 private:
  struct Position {
    storage::LogCursor cursor;
    std::size_t reads = 0;  // This many of the latest reads ended here.
  };

  void start_load(const Key& key);
  void add(Block block);

  Context& context_;
  const zab::History& log_;
  Wake wake_;
  std::deque<Block> blocks_;  // The oldest is first.
  Instant expiry_ = kNever;
  // Where earlier reads ended. Without these, each read would begin at the start of its file.
  std::map<Key, Position> positions_;
  std::deque<Key> position_order_;
  std::deque<ConnectionId> queue_;
  boost::unordered_flat_map<ConnectionId, Key> wanted_;
  bool is_loading_ = false;
  std::uint64_t generation_ = 0;
};

}  // namespace covey::server
