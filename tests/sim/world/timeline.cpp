#include "tests/sim/world/timeline.hpp"

#include <algorithm>
#include <chrono>

#include "core/base/hash.hpp"
#include "core/base/limits.hpp"

namespace covey::sim {
namespace {

// A run fails once its events and its KiB sent add up to this. A usual seed needs under a hundredth
// of it.
constexpr std::uint64_t kMaxWork = 10'000'000;

double seconds(Duration time) {
  return std::chrono::duration<double>(time).count();
}

}  // namespace

void Timeline::after(Duration delay, std::function<void()> event) {
  if (free_slots_.empty()) {
    free_slots_.push_back(static_cast<std::uint32_t>(slots_.size()));
    slots_.emplace_back();
  }
  const std::uint32_t slot = free_slots_.back();
  free_slots_.pop_back();
  slots_[slot].swap(event);
  events_.push({.due = now_ + delay, .number = events_scheduled_++, .slot = slot});
}

bool Timeline::step(Duration limit) {
  throw_if_violated();
  if (events_.empty() || events_.top().due > limit) {
    now_ = std::max(now_, limit);
    return false;
  }
  const Event event = events_.top();
  events_.pop();
  const std::function<void()> happen = std::move(slots_[event.slot]);
  free_slots_.push_back(event.slot);
  now_ = event.due;
  digest_ = (digest_ * 31) + static_cast<std::uint64_t>(now_.count());
  happen();
  expect(++work_ < kMaxWork,
         "the run has used up its budget of events, so it may be in a livelock");
  throw_if_violated();
  return true;
}

void Timeline::throw_violation() const {
  throw Violation(text("at {:.6f} s, {}", seconds(now_), *violation_));
}

void Timeline::count_sent(BytesView bytes) {
  work_ += bytes.size() / kKiB;
  if (tracing_ != Tracing::off) {
    digest_ = hash_bytes(bytes, digest_);
  }
}

void Timeline::print(std::string_view who, std::string_view line) const {
  fmt::print("{:11.6f} {:<9} {}\n", seconds(now_), who, line);
}

}  // namespace covey::sim
