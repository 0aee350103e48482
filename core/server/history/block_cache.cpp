#include "core/server/history/block_cache.hpp"

#include <algorithm>
#include <utility>

#include "core/server/slice.hpp"
#include "core/storage/snapshot.hpp"

namespace covey::server {
namespace {

using Block = BlockCache::Block;

constexpr std::size_t kBatchesPerBlock = 4;
constexpr std::size_t kMaxBlocks = 8;
constexpr std::size_t kMaxPositions = 4096;
constexpr Milliseconds kBlockLifetime{1000};

void read_entries(storage::Disk& disk, const storage::LogCursor& from, Zxid through,
                  std::size_t bytes, Block& block) {
  auto [entries, next] = storage::read_log(disk, from, through, bytes, block.key.zxid);
  block.entries = std::move(entries);
  block.next = next;
  block.is_missing = block.entry_continuing(block.key.zxid) == nullptr;
}

// A part is missing unless an earlier read has found its offset. So no request makes a long search.
void read_part(storage::Disk& disk, std::uint64_t offset, Block& block) {
  if (offset == 0 && block.key.snapshot_part > 0U) {
    return;
  }
  if (auto part = storage::read_snapshot(disk, {block.key.zxid, offset})) {
    block.part = std::move(part->bytes);
    block.next.offset = part->next.offset;
    block.is_missing = false;
  }
}

}  // namespace

const storage::LogEntry* Block::entry_continuing(Zxid zxid) const {
  const auto found = std::ranges::upper_bound(entries, zxid, {}, &storage::LogEntry::last);
  return found != entries.end() && found->previous() <= zxid ? &*found : nullptr;
}

const Block* BlockCache::find(const Key& key) const {
  context_.charge(cost::of(blocks_.size(), cost::kVisit));
  const auto found = std::ranges::find_if(blocks_, [&key](const Block& block) {
    return block.key == key || (!key.snapshot_part && block.entry_continuing(key.zxid) != nullptr);
  });
  return found != blocks_.end() ? &*found : nullptr;
}

void BlockCache::load(const Key& key, ConnectionId connection) {
  if (wanted_.insert_or_assign(connection, key).second) {
    queue_.push_back(connection);
  }
}

void BlockCache::clear() {
  blocks_.clear();
  positions_.clear();
  position_order_.clear();
  ++generation_;
}

void BlockCache::end_turn() {
  for (Slice slice(context_, Task::connections);
       !is_loading_ && !queue_.empty() && slice.has_time();) {
    context_.charge(cost::kLookup);
    if (const auto wanted = wanted_.find(queue_.front()); wanted != wanted_.end()) {
      if (find(wanted->second) == nullptr) {
        start_load(wanted->second);
        break;
      }
      wake_(wanted->first);
      wanted_.erase(wanted);
    }
    queue_.pop_front();
  }
  if (context_.now >= expiry_) {
    blocks_.clear();
    expiry_ = kNever;
  }
  context_.wake_by(expiry_);
}

void BlockCache::start_load(const Key& key) {
  storage::LogCursor from;
  if (auto known = positions_.upper_bound(key); known != positions_.begin()) {
    --known;
    if (known->first == key || (!key.snapshot_part && !known->first.snapshot_part)) {
      from = known->second.cursor;
    }
  }
  const auto block = std::make_shared<Block>(Block{key});
  const auto read = [block, from, directories = context_.directories(), through = log_.evicted(),
                     bytes = kBatchesPerBlock * context_.options.batch_bytes] {
    try {
      block->key.snapshot_part ? read_part(directories.data, from.offset, *block)
                               : read_entries(directories.log, from, through, bytes, *block);
    } catch (const storage::StorageError&) {
      block->is_missing = true;  // A purge may have come first. The scrubber reports real damage.
    }
  };
  is_loading_ = true;
  context_.add_disk_job(DiskLane::history, read, [this, block, generation = generation_] {
    is_loading_ = false;
    if (generation == generation_) {
      add(std::move(*block));
    }
  });
}

void BlockCache::add(Block block) {
  const auto& [zxid, part] = block.key;
  const Key next = part ? Key{zxid, *part + 1} : Key{block.next.after};
  if (!block.is_missing) {
    Position& position = positions_[next];
    position = {block.next, position.reads + 1};
    position_order_.push_back(next);
    std::erase_if(blocks_, [&next](const Block& old) { return old.is_missing && old.key == next; });
  }
  if (position_order_.size() > kMaxPositions) {
    if (const auto oldest = positions_.find(position_order_.front()); --oldest->second.reads == 0) {
      positions_.erase(oldest);
    }
    position_order_.pop_front();
  }
  if (blocks_.size() == kMaxBlocks) {
    blocks_.pop_front();
  }
  blocks_.push_back(std::move(block));
  expiry_ = context_.now + kBlockLifetime;
}

}  // namespace covey::server
