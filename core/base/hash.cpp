#include "core/base/hash.hpp"

// Compiled inline, XXH3 hashes long values nearly twice as fast as the system's static library.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace covey {

std::uint64_t hash_bytes(BytesView bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace covey
