#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace covey {

// An estimate of processor time. A replica has no clock, so it measures its work by counting steps.
// The simulator turns that count into time.
using Work = std::chrono::nanoseconds;

// What each kind of step costs. A figure need only be right within a factor of two or three.
namespace cost {

// Visiting one element of a list or a table.
inline constexpr Work kVisit{25};
// Finding, adding or removing one element of a large table, which misses the processor's caches.
inline constexpr Work kLookup{150};
// Decoding one request or transaction, and encoding its result.
inline constexpr Work kRequest{250};

constexpr Work of(std::size_t steps, Work each) {
  return each * static_cast<std::int64_t>(steps);
}

// Copying, hashing or comparing this many bytes.
constexpr Work of_bytes(std::size_t bytes) {
  return of(bytes / 2, Work{1});
}

}  // namespace cost
}  // namespace covey
