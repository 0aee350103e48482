#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

namespace covey {

// A hash table that never rehashes more than a few thousand elements at once. Each key has a
// 32-bit position, and each shard has a range of positions. A full shard splits its range in two.
template <typename Key, typename Value, typename Hash = boost::hash<Key>>
class ShardedMap {
 public:
  static constexpr std::size_t kMaxShardSize = 3000;

  // Visits the keys one at a time while the map changes. It returns each key that is in the map
  // throughout, once. It may also return keys that have been inserted or erased meanwhile.
  class Cursor {
   public:
    std::optional<Key> next(const ShardedMap& map) {
      if (unread_ == keys_.size()) {
        keys_ = map.keys_from(from_);
        unread_ = 0;
        if (keys_.empty()) {
          return std::nullopt;
        }
        from_ = keys_.back().first + 1;
      }
      return keys_[unread_++].second;
    }

   private:
    std::vector<std::pair<std::uint64_t, Key>> keys_;
    std::size_t unread_ = 0;
    std::uint64_t from_ = 0;
  };

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }

  // The result is valid until the next insert() or erase().
  [[nodiscard]] const Value* find(const Key& key) const {
    const Table& table = shards_[shard_of(key)].table;
    const auto found = table.find(key);
    return found == table.end() ? nullptr : &found->second;
  }
  [[nodiscard]] Value* find(const Key& key) {
    Table& table = shards_[shard_of(key)].table;
    const auto found = table.find(key);
    return found == table.end() ? nullptr : &found->second;
  }
  [[nodiscard]] const Value& at(const Key& key) const {
    return shards_[shard_of(key)].table.at(key);
  }
  Value& at(const Key& key) { return shards_[shard_of(key)].table.at(key); }
  [[nodiscard]] bool contains(const Key& key) const { return find(key) != nullptr; }

  // Calls `visit` with each key and its value, without a pause.
  void for_each(const auto& visit) const {
    for (const Shard& shard : shards_) {
      for (const auto& [key, value] : shard.table) {
        visit(key, value);
      }
    }
  }

  // The key must be new.
  Value& insert(const Key& key, Value value) {
    if (const std::size_t shard = shard_of(key); shards_[shard].table.size() >= kMaxShardSize) {
      split(shard);
    }
    ++size_;
    return shards_[shard_of(key)].table.emplace(key, std::move(value)).first->second;
  }

  void erase(const Key& key) {
    const std::size_t shard = shard_of(key);
    size_ -= shards_[shard].table.erase(key);
    if (shard > 0 && shards_[shard].table.empty()) {
      shards_.erase(shards_.nth(shard));
    }
  }

  // Returns `count` of the keys, or all of them if there are fewer.
  [[nodiscard]] std::vector<Key> some_keys(std::size_t count) const {
    std::vector<Key> keys;
    for (auto shard = shards_.rbegin(); shard != shards_.rend() && keys.size() < count; ++shard) {
      const Table& table = shard->table;
      for (auto next = table.begin(); next != table.end() && keys.size() < count; ++next) {
        keys.push_back(next->first);
      }
    }
    return keys;
  }

  // Returns one shard's keys from position `from` on, in order, each with its position.
  [[nodiscard]] std::vector<std::pair<std::uint64_t, Key>> keys_from(std::uint64_t from) const {
    std::vector<std::pair<std::uint64_t, Key>> keys;
    for (std::size_t shard = shard_at(from); shard < shards_.size() && keys.empty(); ++shard) {
      for (const auto& [key, value] : shards_[shard].table) {
        if (position_of(key) >= from) {
          keys.emplace_back(position_of(key), key);
        }
      }
    }
    std::ranges::sort(keys);
    return keys;
  }

 private:
  using Table = boost::unordered_flat_map<Key, Value, Hash>;
  struct Shard {
    std::uint64_t start = 0;
    Table table;
  };

  // The multiplication makes a key's shard independent of its place in that shard's table.
  static std::uint64_t position_of(const Key& key) {
    return (std::uint64_t{Hash{}(key)} * 0xD6E8'FEB8'6659'FD93U) >> 32U;
  }
  [[nodiscard]] std::size_t shard_at(std::uint64_t position) const {
    return std::ranges::upper_bound(shards_, position, {}, &Shard::start) - shards_.begin() - 1;
  }
  [[nodiscard]] std::size_t shard_of(const Key& key) const {
    return shards_.size() == 1 ? 0 : shard_at(position_of(key));
  }

  // Splits at the median, so that neither half is empty.
  void split(std::size_t shard) {
    Table& table = shards_[shard].table;
    std::vector<std::uint64_t> positions;
    for (const auto& [key, value] : table) {
      positions.push_back(position_of(key));
    }
    const auto median = positions.begin() + std::ssize(positions) / 2;
    std::ranges::nth_element(positions, median);
    Table lower;
    Shard upper{*median};
    for (auto& [key, value] : table) {
      (position_of(key) < upper.start ? lower : upper.table).emplace(key, std::move(value));
    }
    table = std::move(lower);
    shards_.insert(shards_.nth(shard + 1), std::move(upper));
  }

  // erase() drops a shard that becomes empty, unless it is the first.
  boost::container::small_vector<Shard, 1> shards_{Shard{}};
  std::size_t size_ = 0;
};

}  // namespace covey
