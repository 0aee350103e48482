#pragma once

#include <cstddef>
#include <cstdint>

namespace covey::tree {

// A number of nodes and the bytes of their data, or a change in both.
struct Usage {
  std::int64_t count = 0;
  std::int64_t bytes = 0;

  Usage operator+(const Usage& other) const { return {count + other.count, bytes + other.bytes}; }
  Usage& operator+=(const Usage& other) { return *this = *this + other; }
  Usage operator-() const { return {-count, -bytes}; }
  bool operator==(const Usage&) const = default;
};

// Returns the usage of one node.
constexpr Usage usage_of(std::size_t data_length) {
  return {1, static_cast<std::int64_t>(data_length)};
}

}  // namespace covey::tree
