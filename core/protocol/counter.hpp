#pragma once

// A counter's node holds eight big-endian bytes, as Curator's DistributedAtomicLong does. The
// leader and the client both add by these rules.

#include <cstdint>
#include <optional>

#include "core/base/bytes.hpp"
#include "core/base/codec.hpp"

namespace covey::protocol {

// Returns the value of a counter with this data, or nothing if it is not a counter. kazoo's Counter
// is decimal text, which may happen to be eight bytes long, so such bytes are never a counter.
inline std::optional<std::int64_t> counter_in(BytesView data) {
  if (data.empty()) {
    return 0;
  }
  if (data.size() != sizeof(std::int64_t) ||
      data.find_first_not_of("0123456789+-.e") == BytesView::npos) {
    return std::nullopt;
  }
  return decode<std::int64_t>(data);
}

// Returns the sum, or nothing if a counter cannot hold it.
inline std::optional<std::int64_t> counter_sum(std::int64_t value, std::int64_t amount) {
  std::int64_t sum = 0;
  return __builtin_add_overflow(value, amount, &sum) ? std::nullopt : counter_in(encode(sum));
}

}  // namespace covey::protocol
