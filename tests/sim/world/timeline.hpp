#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <queue>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/text.hpp"
#include "core/base/time.hpp"

namespace covey::sim {

// Thrown when Covey breaks a guarantee, or when something that a scenario waits for never happens.
class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// What is kept of a run's events: nothing, a digest, or a digest and a printed line for each note.
enum class Tracing : std::uint8_t { off, digest, print };

// The simulator's clock and event queue, and the trace of the events that have run.
class Timeline {
 public:
  explicit Timeline(Tracing tracing) : tracing_(tracing) {}

  // Returns the true time since the run began. No process sees this clock.
  [[nodiscard]] Duration now() const { return now_; }

  // Events that are due together happen in the order in which they were planned.
  void after(Duration delay, std::function<void()> event);
  // Runs the next event, or moves to `limit` and returns false if none is due by then.
  bool step(Duration limit);

  // Records a violation unless `holds`. It does not throw, so any callback may call it: step()
  // throws once the present event has ended.
  template <typename... Arguments>
  void expect(bool holds, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    if (!holds && !violation_) {
      violation_ = text(format, std::forward<Arguments>(arguments)...);
    }
  }
  void throw_if_violated() const {
    if (violation_) {
      throw_violation();
    }
  }

  // Prints a line of the trace.
  template <typename... Arguments>
  void note(std::string_view who, fmt::format_string<Arguments...> format,
            Arguments&&... arguments) const {
    if (tracing_ == Tracing::print) {
      print(who, text(format, std::forward<Arguments>(arguments)...));
    }
  }

  // Two runs with equal digests had the same events at the same times, and sent the same bytes.
  [[nodiscard]] std::uint64_t digest() const { return digest_; }
  void count_sent(BytesView bytes);

 private:
  // The heap moves events about, so each holds only the index of its function in `slots_`.
  struct Event {
    Duration due;
    std::uint32_t number;
    std::uint32_t slot;

    bool operator>(const Event& other) const {
      return due != other.due ? due > other.due : number > other.number;
    }
  };

  [[noreturn]] void throw_violation() const;
  void print(std::string_view who, std::string_view line) const;

  Tracing tracing_;
  Duration now_{};
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::vector<std::function<void()>> slots_;
  std::vector<std::uint32_t> free_slots_;
  std::uint32_t events_scheduled_ = 0;
  std::uint64_t work_ = 0;
  std::uint64_t digest_ = 0;
  std::optional<std::string> violation_;
};

}  // namespace covey::sim
