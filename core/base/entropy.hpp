#pragma once

#include <cstdint>
#include <functional>

namespace covey {

// 64 random bits per call: unguessable in production, seeded in the simulator.
using Entropy = std::function<std::uint64_t()>;

}  // namespace covey
