#pragma once

// File descriptors, and the errors of system calls.

#include <optional>
#include <span>
#include <string>
#include <utility>

#include "core/base/time.hpp"

namespace covey::os {

// Owns a file descriptor, or is empty.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }
  int release() { return std::exchange(number_, -1); }

 private:
  int number_ = -1;
};

// Blocks until one of the descriptors is readable, or the timeout passes.
void wait_for_input(std::span<const int> descriptors, std::optional<Milliseconds> timeout);

// Returns how many descriptors this process may have open.
int descriptor_limit();
// Raises that limit as far as an unprivileged process may.
void raise_descriptor_limit();

// Returns the message for errno.
std::string last_error();
// Throws errno as a std::system_error.
[[noreturn]] void throw_last_error(const std::string& what);

}  // namespace covey::os
