#pragma once

#include <chrono>
#include <cstdint>

namespace covey {

using Duration = std::chrono::microseconds;
using Milliseconds = std::chrono::milliseconds;

// A clock that never steps. It has no now(): only a driver knows the time, and passes it in.
struct DriverClock {
  using duration = Duration;
};
using Instant = std::chrono::time_point<DriverClock>;
inline constexpr Instant kNever = Instant::max();

// Milliseconds since 1970. It may step, so it feeds ctime and mtime and never a timeout.
enum class WallTime : std::int64_t {};

}  // namespace covey
