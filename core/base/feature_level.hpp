#pragma once

#include <cstdint>

namespace covey {

// What every member of a cluster is known to understand. It is replicated, and only rises.
//   1: The records of release 0.1.0.
//   2: Snapshots hold a ClusterRecord. Peers need protocol version 2, and `epochs` has format 2.
inline constexpr std::uint32_t kFirstFeatureLevel = 1;
inline constexpr std::uint32_t kNewestFeatureLevel = 2;

}  // namespace covey
