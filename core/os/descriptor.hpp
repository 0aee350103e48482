#pragma once

// Small owners of POSIX resources.

#include <csignal>
#include <string>
#include <utility>

namespace covey::os {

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

// Threads started during its life take no signals, which belong to the host program.
class SignalsBlocked {
 public:
  SignalsBlocked();
  ~SignalsBlocked();

  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;

 private:
  sigset_t previous_{};
};

// How many descriptors this process may have open.
int descriptor_limit();

// What errno says.
std::string last_error();
// Throws errno as a std::system_error.
[[noreturn]] void throw_last_error(const std::string& what);

}  // namespace covey::os
