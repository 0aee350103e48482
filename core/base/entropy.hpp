#pragma once

#include <cstdint>
#include <functional>

namespace covey {

// Returns 64 random bits per call. They are unguessable in production, and seeded in the simulator.
using Entropy = std::function<std::uint64_t()>;

}  // namespace covey
