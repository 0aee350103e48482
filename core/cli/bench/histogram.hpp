#pragma once

#include <bit>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <vector>

namespace covey::bench {

// Counts latencies in bounded space, to within 0.2%.
class Histogram {
 public:
  void add(std::chrono::nanoseconds latency) {
    const auto value = static_cast<std::uint64_t>(latency.count());
    const std::uint64_t shift = std::bit_width(value >> kKeptBits);
    const std::size_t index = (shift << kKeptBits) + (value >> shift);
    if (index >= buckets_.size()) {
      buckets_.resize(index + 1);
    }
    ++buckets_[index];
    ++count_;
  }

  [[nodiscard]] std::uint64_t count() const { return count_; }

  // Returns the least latency that `share` of the samples did not exceed. `share` is from 0 to 1.
  [[nodiscard]] std::chrono::nanoseconds quantile(double share) const {
    auto left = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(count_)));
    std::size_t index = 0;
    for (; left > 0 && buckets_[index] < left; ++index) {
      left -= buckets_[index];
    }
    return std::chrono::nanoseconds((index % (1U << kKeptBits)) << (index >> kKeptBits));
  }

 private:
  // A bucket's index holds the leading bits of a value, and the number of bits that were dropped.
  static constexpr unsigned kKeptBits = 10;

  std::vector<std::uint64_t> buckets_;
  std::uint64_t count_ = 0;
};

}  // namespace covey::bench
