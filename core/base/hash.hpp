#pragma once

#include <cstddef>
#include <cstdint>

#include "core/base/bytes.hpp"

namespace covey {

// XXH3. Files store these values, so the function never changes.
std::uint64_t hash_bytes(BytesView bytes, std::uint64_t seed = 0);

// With std::equal_to<>, lets a table keyed by Bytes be searched by BytesView.
struct BytesHash {
  using is_transparent = void;
  using is_avalanching = void;
  std::size_t operator()(BytesView bytes) const { return hash_bytes(bytes); }
};

}  // namespace covey
