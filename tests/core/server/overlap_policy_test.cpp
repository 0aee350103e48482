#include "core/server/replication/overlap_policy.hpp"

#include <gtest/gtest.h>

namespace covey::server {
namespace {

// Returns how many of that many syncs overlap, on a disk with these times.
int count_overlapped(OverlapPolicy& policy, int syncs, int lone_us, int overlapped_us) {
  int overlapped = 0;
  for (; syncs > 0; --syncs) {
    const bool overlaps = policy.allows_overlap();
    policy.record(Duration{overlaps ? overlapped_us : lone_us}, overlaps);
    overlapped += overlaps ? 1 : 0;
  }
  return overlapped;
}

TEST(OverlapPolicy, FollowsTheSpeedOfADiskThatWorksInParallel) {
  OverlapPolicy policy(Duration{500});
  EXPECT_EQ(count_overlapped(policy, 320, 100, 100), 0);
  EXPECT_EQ(count_overlapped(policy, 320, 1500, 1700), 320 - 32);
  EXPECT_EQ(count_overlapped(policy, 320, 100, 100), 32);
}

TEST(OverlapPolicy, OneQuickSyncInARoundShowsThatTheDiskIsFast) {
  OverlapPolicy policy(Duration{500});
  for (int round = 0; round < 10; ++round) {
    EXPECT_EQ(count_overlapped(policy, 1, 100, 100) + count_overlapped(policy, 31, 900, 900), 0);
  }
}

TEST(OverlapPolicy, RarelyTriesADiskThatDoesOneSyncAtATime) {
  OverlapPolicy policy(Duration{500});
  EXPECT_LT(count_overlapped(policy, 100'000, 1500, 3000), 1000);
  EXPECT_GT(count_overlapped(policy, 100'000, 1500, 1500), 90'000);
}

TEST(OverlapPolicy, PausesOnlyBrieflyWhenTheDiskBecomesSlower) {
  OverlapPolicy policy(Duration{500});
  count_overlapped(policy, 320, 1000, 1000);
  EXPECT_EQ(count_overlapped(policy, 320, 5000, 5000), 320 - 32);
}

}  // namespace
}  // namespace covey::server
