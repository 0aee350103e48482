#include "core/runtime/server/socket_threads.hpp"

#include <gtest/gtest.h>

#include <latch>
#include <random>
#include <stdexcept>

#include "core/base/time.hpp"

namespace covey::runtime {
namespace {

constexpr Work kMuchWork = std::chrono::seconds{1};

TEST(SocketThreads, RunEachJobOnceBeforeTheBatchEnds) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  for (const bool is_forced : {false, true}) {
    SocketThreads threads({.threads = 4, .is_forced = is_forced});
    for (int batch = 0; batch < 500; ++batch) {
      std::vector<int> runs(random() % 40);
      threads.run(runs.size(), Duration{random() % 400}, [&](std::size_t index) { ++runs[index]; });
      ASSERT_EQ(runs, std::vector(runs.size(), 1));
    }
    EXPECT_EQ(threads.started(), 4);
  }
}

TEST(SocketThreads, DoNotStartForALightLoadOrOneSocket) {
  SocketThreads threads({.threads = 4});
  threads.run(10, Duration{40}, [](std::size_t /*index*/) {});
  threads.run(1, kMuchWork, [](std::size_t /*index*/) {});
  EXPECT_EQ(threads.started(), 0);
}

TEST(SocketThreads, AllWorkAtOnceWithTheCaller) {
  SocketThreads threads({.threads = 7});
  for (int batch = 0; batch < 20; ++batch) {
    std::latch all_running(8);
    threads.run(8, kMuchWork, [&](std::size_t /*index*/) { all_running.arrive_and_wait(); });
  }
  EXPECT_EQ(threads.started(), 7);
}

TEST(SocketThreads, TakeEvenOneJobWhenForcedAndPassOnItsException) {
  SocketThreads threads({.threads = 2, .is_forced = true});
  std::thread::id runner;
  const auto job = [&](std::size_t /*index*/) {
    runner = std::this_thread::get_id();
    throw std::length_error("failed");
  };
  EXPECT_THROW(threads.run(1, {}, job), std::length_error);
  EXPECT_NE(runner, std::this_thread::get_id());
  EXPECT_NO_THROW(threads.run(1, {}, [](std::size_t /*index*/) {}));
}

}  // namespace
}  // namespace covey::runtime
