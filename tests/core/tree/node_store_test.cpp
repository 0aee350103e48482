#include "core/tree/node_store.hpp"

#include <gtest/gtest.h>

#include <set>

#include "tests/sim/random.hpp"

namespace covey::tree {
namespace {

TEST(NodeStore, GivesTheLowestVacantSlotAndSkipsVacantOnes) {
  sim::Random random(1);
  NodeStore store;
  std::set<Slot> used;
  std::set<Slot> candidates;
  const auto first_from = [](const std::set<Slot>& slots, Slot from) {
    const auto found = slots.lower_bound(from);
    return found == slots.end() ? kNoSlot : *found;
  };
  for (int step = 0; step < 4000; ++step) {
    const bool is_growing = step / 500 % 2 == 0;
    if (used.empty() || random.one_in(20) != is_growing) {
      Slot lowest{};
      while (used.contains(lowest)) {
        lowest = Slot{raw(lowest) + 1};
      }
      ASSERT_EQ(store.allocate(), lowest);
      used.insert(lowest);
      if (random.one_in(10)) {
        store.set_reap_candidate(lowest, true);
        candidates.insert(lowest);
      }
    } else {
      const Slot slot = random.pick(used);
      store.release(slot);
      used.erase(slot);
      candidates.erase(slot);
    }
    const Slot probe{static_cast<std::uint32_t>(random.below(600))};
    ASSERT_EQ(store.size(), used.size());
    ASSERT_EQ(store.is_used(probe), used.contains(probe));
    ASSERT_EQ(store.next_used(probe), first_from(used, probe));
    ASSERT_EQ(store.next_reap_candidate(probe), first_from(candidates, probe));
  }
}

}  // namespace
}  // namespace covey::tree
