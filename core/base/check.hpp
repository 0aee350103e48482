#pragma once

#include <source_location>
#include <stdexcept>

namespace covey {

// Reports a bug in Covey, never bad input. It stops the server or client in which it is thrown.
class BrokenInvariant : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

[[noreturn]] void broken_invariant(const char* expectation,
                                   std::source_location where = std::source_location::current());

// Asserts an invariant, in release builds too.
inline void check(bool holds, const char* expectation,
                  std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    broken_invariant(expectation, where);
  }
}

}  // namespace covey
