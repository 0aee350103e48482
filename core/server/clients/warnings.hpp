#pragma once

#include <chrono>
#include <cstddef>
#include <utility>

#include "core/server/context.hpp"

namespace covey::server {

// Logs warnings about single connections. Thousands of connections can deserve one at the same
// moment, so those beyond a limit are only counted.
class ConnectionWarnings {
 public:
  static constexpr std::size_t kMaxPerSecond = 50;

  explicit ConnectionWarnings(Context& context) : context_(context) {}

  template <typename... Arguments>
  void write(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    if (count_++ == 0) {
      second_ends_ = context_.now + std::chrono::seconds{1};
    }
    if (count_ <= kMaxPerSecond) {
      context_.logger().warning(format, std::forward<Arguments>(arguments)...);
    }
  }

  void end_turn() {
    if (context_.now >= second_ends_) {
      if (count_ > kMaxPerSecond) {
        context_.logger().warning("left out {} more warnings about connections",
                                  count_ - kMaxPerSecond);
      }
      count_ = 0;
    } else if (count_ > kMaxPerSecond) {
      context_.wake_by(second_ends_);
    }
  }

 private:
  Context& context_;
  std::size_t count_ = 0;
  Instant second_ends_;
};

}  // namespace covey::server
