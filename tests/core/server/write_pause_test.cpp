#include "core/server/replication/write_pause.hpp"

#include <gtest/gtest.h>

namespace covey::server {
namespace {

TEST(WritePause, RequestsThatNeverStopCannotStopTheWrites) {
  constexpr Duration kPause = PauseWritesRequest::kPause;
  const Instant first{};
  WritePause pause;
  EXPECT_LT(pause.end(), first);

  Instant now = first;
  for (; now < first + 3 * WritePause::kLongest; now += kPause / 4) {
    pause.request(now);
    ASSERT_EQ(pause.end(), std::min(now + kPause, first + WritePause::kLongest));
  }

  now += kPause;
  pause.request(now);
  EXPECT_EQ(pause.end(), now + kPause);
}

}  // namespace
}  // namespace covey::server
