#include "tests/sim/seeded/seeded_run.hpp"

#include <gtest/gtest.h>

namespace covey::sim {
namespace {

TEST(SeededRun, ASeedReplaysExactlyAndDiffersFromTheNext) {
  std::uint64_t previous = 0;
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    const RunResult first = run_seed(seed, Tracing::digest);
    const RunResult again = run_seed(seed, Tracing::digest);
    EXPECT_EQ(first.digest, again.digest) << seed;
    EXPECT_EQ(first.counters, run_seed(seed).counters) << seed;
    EXPECT_NE(std::exchange(previous, first.digest), first.digest);
  }
}

TEST(SeededRun, PrintingTheTraceChangesNothing) {
  const auto traced = [] {
    testing::internal::CaptureStdout();
    const std::uint64_t digest = run_seed(1, Tracing::print).digest;
    return std::pair(digest, testing::internal::GetCapturedStdout());
  };
  const auto [digest, trace] = traced();
  EXPECT_EQ(digest, run_seed(1, Tracing::digest).digest);
  EXPECT_NE(trace.find("loses power"), std::string::npos);
  EXPECT_TRUE(trace == traced().second);
}

}  // namespace
}  // namespace covey::sim
