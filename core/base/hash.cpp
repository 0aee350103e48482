#include "core/base/hash.hpp"

// Compiled here, it hashes long values nearly twice as fast as the system's archive does.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace covey {

std::uint64_t hash_bytes(BytesView bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace covey
