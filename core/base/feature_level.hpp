#pragma once

#include <cstdint>

namespace covey {

// The feature level says which formats every member of a cluster understands. It is replicated, and
// never decreases.
//   1: The records of release 0.1.0.
//   2: Snapshots hold a ClusterRecord. Peers need protocol version 2, and `epochs` has format 2.
//      The log may have padding between its records.
inline constexpr std::uint32_t kFirstFeatureLevel = 1;
inline constexpr std::uint32_t kNewestFeatureLevel = 2;

}  // namespace covey
