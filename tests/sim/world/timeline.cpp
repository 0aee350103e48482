#include "tests/sim/world/timeline.hpp"

#include <algorithm>
#include <chrono>

#include "core/base/hash.hpp"

namespace covey::sim {
namespace {

double seconds(Duration time) {
  return std::chrono::duration<double>(time).count();
}

}  // namespace

void Timeline::after(Duration delay, std::function<void()> event) {
  events_.push_back({.due = now_ + delay, .number = events_planned_++, .happen = std::move(event)});
  std::ranges::push_heap(events_, std::greater<>{});
}

bool Timeline::step(Duration limit) {
  throw_if_violated();
  if (events_.empty() || events_.front().due > limit) {
    now_ = std::max(now_, limit);
    return false;
  }
  std::ranges::pop_heap(events_, std::greater<>{});
  const Event event = std::move(events_.back());
  events_.pop_back();
  now_ = event.due;
  digest_ = (digest_ * 31) + static_cast<std::uint64_t>(now_.count());
  event.happen();
  throw_if_violated();
  return true;
}

void Timeline::throw_if_violated() {
  if (violation_) {
    throw Violation(text("at {:.6f} s, {}", seconds(now_), *violation_));
  }
}

void Timeline::add_to_digest(BytesView bytes) {
  digest_ = hash_bytes(bytes, digest_);
}

void Timeline::print(std::string_view who, std::string_view line) const {
  fmt::print("{:11.6f} {:<9} {}\n", seconds(now_), who, line);
}

}  // namespace covey::sim
