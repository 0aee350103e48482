#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/bytes.hpp"

namespace covey {

// Returns the XXH3 hash. Files store these values, so the function must never change.
std::uint64_t hash_bytes(BytesView bytes, std::uint64_t seed = 0);

// Together with std::equal_to<>, this lets a table with Bytes keys be searched by BytesView.
struct BytesHash {
  using is_transparent = void;
  using is_avalanching = void;
  std::size_t operator()(BytesView bytes) const { return hash_bytes(bytes); }
};

}  // namespace covey
