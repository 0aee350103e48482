#include "core/server/memory_reclaimer.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/tree/listings.hpp"
#include "tests/core/server/fixture.hpp"

namespace covey::server {
namespace {

struct MemoryReclaimerTest : ContextFixture {
  void apply(const tree::Change& change) {
    const Bytes changes = encode(change);
    context.state->apply({successor(context.state->applied()), {}, tree::InternalTxn{}, changes});
  }
  void add_megabyte(int number) {
    apply(tree::CreateNode{text("/{}", number), Bytes(kMiB, 'x'), {}, tree::NodeKind::persistent});
  }
  void remove(int number) { apply(tree::RemoveNode{text("/{}", number)}); }

  // Runs a turn after `delay`, and returns whether it had the allocator return memory.
  bool releases_after(Milliseconds delay, std::size_t watch_bytes = 0,
                      std::size_t buffer_bytes = 0) {
    context.now += delay;
    context.effects = {};
    reclaimer.end_turn(watch_bytes, buffer_bytes);
    return std::ranges::any_of(context.effects.disk_jobs, &DiskJob::releases_memory);
  }

  MemoryReclaimer reclaimer{context};
};

TEST_F(MemoryReclaimerTest, MemoryIsReleasedWhenTheTreeShrinksAndNotWhileItIsSteady) {
  constexpr Milliseconds kSecond{1000};
  for (int number = 0; number < 12; ++number) {
    add_megabyte(number);
    if (number >= 8) {
      remove(number - 8);
    }
    EXPECT_FALSE(releases_after(kSecond));
  }
  for (int number = 4; number < 8; ++number) {
    remove(number);
  }
  EXPECT_TRUE(releases_after(kSecond));
  for (int number = 8; number < 12; ++number) {
    remove(number);
  }
  EXPECT_FALSE(releases_after(Milliseconds{1}));
  EXPECT_LT(context.effects.next_turn, context.now + kSecond);
  EXPECT_TRUE(releases_after(kSecond));
  EXPECT_FALSE(releases_after(kSecond));
  EXPECT_EQ(context.effects.next_turn, kNever);
}

TEST_F(MemoryReclaimerTest, MemoryIsReleasedWhenManyWatchesGoAndNotWhenFewDo) {
  constexpr Milliseconds kSecond{1000};
  EXPECT_FALSE(releases_after(kSecond, 100 * kMiB));
  EXPECT_FALSE(releases_after(kSecond, 99 * kMiB));
  EXPECT_TRUE(releases_after(kSecond, kMiB));
  EXPECT_FALSE(releases_after(kSecond, 0));
}

TEST_F(MemoryReclaimerTest, AListingIsDroppedOnceNobodyReadsIt) {
  constexpr Milliseconds kSweep{10'000};
  const tree::Tree& tree = context.state->tree();
  for (int sweep = 0; sweep < 3; ++sweep) {
    Work budget = Work::max();
    tree.listings().children(*tree.find("/"), budget);
    releases_after(kSweep);
    EXPECT_FALSE(tree.listings().empty());
    EXPECT_EQ(context.effects.next_turn, context.now + kSweep);
  }
  releases_after(kSweep);
  EXPECT_TRUE(tree.listings().empty());
  EXPECT_EQ(context.effects.next_turn, kNever);
}

TEST_F(MemoryReclaimerTest, TheMemoryOfBuffersIsReleasedInStepsWhileTheyDrain) {
  constexpr Milliseconds kSecond{1000};
  EXPECT_FALSE(releases_after(kSecond, 0, 256 * kMiB));
  EXPECT_FALSE(releases_after(kSecond, 0, 248 * kMiB));
  EXPECT_TRUE(releases_after(kSecond, 0, 240 * kMiB));
  EXPECT_FALSE(releases_after(kSecond, 0, 232 * kMiB));
  EXPECT_TRUE(releases_after(kSecond, 0, 224 * kMiB));
}

}  // namespace
}  // namespace covey::server
