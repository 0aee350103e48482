#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/text.hpp"
#include "core/base/time.hpp"

namespace covey::sim {

// Covey broke a promise, or something that a scenario waited for did not happen.
class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// True time, the events that are yet to happen, and the trace of those that have.
class Timeline {
 public:
  explicit Timeline(bool verbose) : verbose_(verbose) {}

  // Since the world began. No process sees this clock.
  [[nodiscard]] Duration now() const { return now_; }
  [[nodiscard]] bool verbose() const { return verbose_; }

  // Events that are due together happen in the order in which they were planned.
  void after(Duration delay, std::function<void()> event);
  // Runs the next event, or moves to `limit` and returns false if none is due by then.
  bool step(Duration limit);

  // Safe inside callbacks that must not throw: step() throws once its event has ended.
  template <typename... Arguments>
  void expect(bool holds, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    if (!holds && !violation_) {
      violation_ = text(format, std::forward<Arguments>(arguments)...);
    }
  }
  void throw_if_violated();

  // Prints a line of the verbose trace.
  template <typename... Arguments>
  void note(std::string_view who, fmt::format_string<Arguments...> format,
            Arguments&&... arguments) const {
    if (verbose_) {
      print(who, text(format, std::forward<Arguments>(arguments)...));
    }
  }

  // Two runs with one digest had the same events at the same times, and sent the same bytes.
  [[nodiscard]] std::uint64_t digest() const { return digest_; }
  void add_to_digest(BytesView bytes);

 private:
  struct Event {
    Duration due;
    std::uint64_t number;
    std::function<void()> happen;

    bool operator>(const Event& other) const {
      return std::pair{due, number} > std::pair{other.due, other.number};
    }
  };

  void print(std::string_view who, std::string_view line) const;

  bool verbose_;
  Duration now_{};
  std::vector<Event> events_;  // A heap.
  std::uint64_t events_planned_ = 0;
  std::uint64_t digest_ = 0;
  std::optional<std::string> violation_;
};

}  // namespace covey::sim
