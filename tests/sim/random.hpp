#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>

#include "core/base/time.hpp"

namespace covey::sim {

// The SplitMix64 generator. The standard distributions differ between libraries, so they would not
// let a seed replay everywhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    state_ += 0x9E37'79B9'7F4A'7C15U;
    std::uint64_t bits = state_;
    bits = (bits ^ (bits >> 30U)) * 0xBF58'476D'1CE4'E5B9U;
    bits = (bits ^ (bits >> 27U)) * 0x94D0'49BB'1331'11EBU;
    return bits ^ (bits >> 31U);
  }

  // Returns an independent generator, so that a change in one part does not reshuffle the others.
  Random fork() { return Random{next()}; }

  std::uint64_t below(std::uint64_t bound) { return next() % bound; }
  bool one_in(std::uint64_t odds) { return below(odds) == 0; }

  // Both ends are included.
  std::uint64_t between(std::uint64_t low, std::uint64_t high) {
    return low + below(high - low + 1);
  }
  Duration between(Duration low, Duration high) {
    const auto span = static_cast<std::uint64_t>((high - low).count());
    return low + Duration{static_cast<Duration::rep>(below(span + 1))};
  }

  template <typename Range>
  auto& pick(Range& range) {
    return *std::next(std::begin(range), static_cast<std::ptrdiff_t>(below(std::size(range))));
  }
  template <typename Value>
  Value pick(std::initializer_list<Value> values) {
    return std::data(values)[below(values.size())];
  }

 private:
  std::uint64_t state_;
};

}  // namespace covey::sim
