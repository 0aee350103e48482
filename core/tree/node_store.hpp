#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <queue>
#include <vector>

#include "core/tree/node.hpp"

namespace covey::tree {

// Holds a tree's nodes in slots that never move. The slots come in small blocks, and a block is
// freed with its last node. A new node takes the lowest vacant slot, so that high blocks drain.
class NodeStore {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }
  // No slot from this number on has ever been used.
  [[nodiscard]] std::uint32_t slot_count() const { return slot_count_; }
  [[nodiscard]] bool is_used(Slot slot) const {
    return raw(slot) < slot_count_ && (blocks_[block_of(slot)].used & bit_of(slot)) != 0;
  }
  Node& operator[](Slot slot) const {
    return (*blocks_[block_of(slot)].nodes)[raw(slot) % kNodesPerBlock];
  }

  Slot allocate();
  void release(Slot slot);
  // The reap candidates are the containers and the TTL nodes.
  void set_reap_candidate(Slot slot, bool is_candidate);

  // These return the first such slot at or after `from`, or kNoSlot.
  [[nodiscard]] Slot next_used(Slot from) const { return next_in(&Block::used, from); }
  [[nodiscard]] Slot next_reap_candidate(Slot from) const {
    return next_in(&Block::reap_candidates, from);
  }

 private:
  using Bits = std::uint64_t;  // There is one bit for each slot of a block.
  static constexpr std::uint32_t kNodesPerBlock = 64;
  static constexpr Bits kAll = ~Bits{0};
  using Nodes = std::array<Node, kNodesPerBlock>;

  struct Block {
    std::unique_ptr<Nodes> nodes;  // This is null while no slot is used.
    Bits used = 0;
    Bits reap_candidates = 0;
  };

  static std::uint32_t block_of(Slot slot) { return raw(slot) / kNodesPerBlock; }
  static Bits bit_of(Slot slot) { return Bits{1} << (raw(slot) % kNodesPerBlock); }
  [[nodiscard]] Slot next_in(Bits Block::* set, Slot from) const;

  std::vector<Block> blocks_;
  // The blocks that have a vacant slot, lowest first.
  std::priority_queue<std::uint32_t, std::vector<std::uint32_t>, std::greater<>> with_room_;
  // Without a spare, one node that comes and goes could allocate and free a block each time.
  std::unique_ptr<Nodes> spare_;
  std::size_t size_ = 0;
  std::uint32_t slot_count_ = 0;
};

}  // namespace covey::tree
