#pragma once

#include <chrono>
#include <cstdint>

namespace covey {

using Duration = std::chrono::microseconds;
using Milliseconds = std::chrono::milliseconds;

// A monotonic clock. It has no now(), because only a driver knows the time and passes it in.
struct DriverClock {
  using duration = Duration;
};
using Instant = std::chrono::time_point<DriverClock>;
inline constexpr Instant kNever = Instant::max();

// Milliseconds since 1970. This clock may jump, so it is used for ctime and mtime but never for a
// timeout.
enum class WallTime : std::int64_t {};

}  // namespace covey
