#include <gtest/gtest.h>

#include <vector>

#include "core/server/memory_budget.hpp"
#include "core/server/metrics.hpp"
#include "tests/core/tree/machine.hpp"

namespace covey::server {
namespace {

using protocol::CreateMode;
using protocol::Error;
using Ids = std::vector<ConnectionId>;

constexpr ConnectionId kOne{1};
constexpr ConnectionId kTwo{2};
constexpr ConnectionId kThree{3};
constexpr Instant kStart{};
constexpr Instant kLater = kStart + Milliseconds{1000};

TEST(MemoryBudget, ConnectionsThatHoldLittleAreNotCounted) {
  MemoryBudget budget(kMiB);
  for (std::uint64_t id = 1; id <= 1000; ++id) {
    budget.hold(ConnectionId{id}, MemoryBudget::kFreeBytes, kStart, true);
  }
  EXPECT_FALSE(budget.is_full());
  EXPECT_EQ(budget.stalled_connections(kLater), Ids{});
}

TEST(MemoryBudget, TheLargestStalledConnectionsAreClosedUntilHalfIsFree) {
  MemoryBudget budget(8 * kMiB);
  budget.hold(kOne, 2 * kMiB, kStart, true);
  budget.hold(kTwo, 4 * kMiB, kStart, true);
  budget.hold(kThree, 3 * kMiB, kStart, true);
  EXPECT_TRUE(budget.is_full());
  EXPECT_EQ(budget.stalled_connections(kLater - Milliseconds{1}), Ids{});
  EXPECT_EQ(budget.stalled_connections(kLater), (Ids{kTwo, kThree}));

  budget.release(kTwo);
  budget.release(kThree);
  EXPECT_FALSE(budget.is_full());
  EXPECT_EQ(budget.next_check(kLater), kNever);
}

TEST(MemoryBudget, AConnectionThatMakesProgressOrWaitsForTheServerIsNotStalled) {
  MemoryBudget budget(kMiB);
  budget.hold(kOne, 2 * kMiB, kStart, true);
  budget.hold(kTwo, 2 * kMiB, kStart, false);
  budget.hold(kThree, 2 * kMiB, kStart, true);
  budget.hold(kOne, kMiB, kLater, true);
  budget.hold(kThree, 3 * kMiB, kLater, true);
  EXPECT_EQ(budget.stalled_connections(kLater), Ids{kThree});
}

TEST(MemoryBudget, ReportedProgressRestartsTheStallTimer) {
  MemoryBudget budget(kMiB);
  budget.hold(kOne, 2 * kMiB, kStart, true);
  budget.hold(kTwo, 2 * kMiB, kStart, false);
  budget.note_progress(kOne, kLater);
  budget.note_progress(kTwo, kLater);
  EXPECT_EQ(budget.stalled_connections(kLater), Ids{});
  EXPECT_EQ(budget.stalled_connections(kLater + Milliseconds{1000}), Ids{kOne});
}

TEST(Histogram, ASampleAtABoundCountsInThatBucket) {
  Histogram histogram;
  for (const int microseconds : {0, 64, 65, 128, 129, 2'000'000'000}) {
    histogram.add(Duration{microseconds});
  }
  EXPECT_EQ(histogram.counts[0], 2);
  EXPECT_EQ(histogram.counts[1], 2);
  EXPECT_EQ(histogram.counts[2], 1);
  EXPECT_EQ(histogram.counts.back(), 1);
}

TEST(Ephemerals, ASessionAtItsLimitIsRefusedMoreAndItsProposedEndRemovesThemAll) {
  tree::Machine machine;
  machine.connect(1);
  machine.run(tree::create("/p"));
  const tree::Step thousand =
      tree::multi(std::vector(1000, tree::create("/p/", CreateMode::ephemeral_sequential)));
  for (int round = 0; round < 250; ++round) {
    machine.propose(thousand);
    machine.apply(/*lag=*/2);
  }
  EXPECT_EQ(machine.run(tree::create("/more", CreateMode::ephemeral)), Error::bad_arguments);
  EXPECT_EQ(machine.find("/")->descendant_count(), 250'004);

  machine.propose(tree::close());
  machine.connect(2);
  machine.propose(tree::set("/p/0000000007", "x"));
  EXPECT_EQ(machine.run(tree::remove("/p")), Error::ok);
  EXPECT_EQ(machine.results.end()[-2].error, Error::no_node);
  EXPECT_EQ(machine.find("/")->descendant_count(), 3);
}

}  // namespace
}  // namespace covey::server
