#include "core/recipes/assignment.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <random>

namespace covey::recipes {
namespace {

std::size_t kept(const std::vector<Share>& before, const std::vector<Share>& after) {
  Share same;
  for (std::size_t member = 0; member < before.size(); ++member) {
    std::ranges::set_intersection(before[member], after[member], std::back_inserter(same));
  }
  return same.size();
}

// Tries every choice of the members that get one more partition than the others.
std::size_t most_that_can_be_kept(const std::vector<Share>& shares, std::size_t count) {
  std::size_t best = 0;
  for (unsigned larger = 0; larger < 1U << shares.size(); ++larger) {
    if (std::cmp_equal(std::popcount(larger), count % shares.size())) {
      std::size_t sum = 0;
      for (std::size_t member = 0; member < shares.size(); ++member) {
        sum += std::min(shares[member].size(), count / shares.size() + ((larger >> member) & 1U));
      }
      best = std::max(best, sum);
    }
  }
  return best;
}

void expect_balanced_and_complete(const std::vector<Share>& shares, std::size_t count) {
  Share all;
  for (const Share& share : shares) {
    EXPECT_GE(share.size(), count / shares.size());
    EXPECT_LE(share.size(), count / shares.size() + 1);
    all.insert(all.end(), share.begin(), share.end());
  }
  std::ranges::sort(all);
  Share expected(count);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(all, expected);
}

TEST(Assignment, MovesTheFewestPartitionsThatAnyBalancedResultWould) {
  for (const std::int32_t count : {1, 5, 12, 64, 257}) {
    std::mt19937 random(static_cast<unsigned>(count));
    std::vector<Share> shares(1);
    for (int step = 0; step < 200; ++step) {
      for (auto changes = 1 + random() % 3; changes > 0; --changes) {
        if (shares.size() == 1 || (shares.size() < 9 && random() % 2 == 0)) {
          shares.emplace_back();
        } else {
          shares.erase(shares.begin() + static_cast<std::ptrdiff_t>(random() % shares.size()));
        }
      }
      const std::vector<Share> after = rebalance(shares, count);
      expect_balanced_and_complete(after, static_cast<std::size_t>(count));
      ASSERT_EQ(kept(shares, after),
                most_that_can_be_kept(shares, static_cast<std::size_t>(count)));
      ASSERT_EQ(read_share(write_share(after.front()), count), after.front());
      shares = after;
    }
  }
}

TEST(Assignment, RepairsSharesThatOverlap) {
  expect_balanced_and_complete(rebalance({{0, 1, 2}, {1, 2}, {2}}, 6), 6);
}

TEST(Assignment, WritesRangesAndIgnoresWhatItCannotRead) {
  EXPECT_EQ(write_share({0, 1, 2, 7, 9, 10}), "0-2,7,9-10");
  EXPECT_EQ(read_share("x,-1,1-2,2,5-4,6,7-2147483647", 8), (Share{1, 2, 6}));
}

}  // namespace
}  // namespace covey::recipes
