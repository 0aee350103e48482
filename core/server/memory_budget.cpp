#include "core/server/memory_budget.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace covey::server {
namespace {

constexpr Milliseconds kStallTimeout{1000};

}  // namespace

void MemoryBudget::update(ConnectionId id, std::size_t bytes, Instant idle_from) {
  if (bytes <= kFreeBytes) {
    if (const auto held = usage_.find(id); held != usage_.end()) {
      total_ -= held->second.bytes;
      usage_.erase(held);
    }
    return;
  }
  Usage& usage = usage_[id];
  if (bytes < usage.bytes || idle_from == kNever || usage.idle_since == kNever) {
    usage.idle_since = idle_from;
  }
  total_ += bytes - std::exchange(usage.bytes, bytes);
}

void MemoryBudget::note_progress(ConnectionId id, Instant now) {
  if (const auto held = usage_.find(id);
      held != usage_.end() && held->second.idle_since != kNever) {
    held->second.idle_since = now;
  }
}

std::vector<ConnectionId> MemoryBudget::stalled_connections(Instant now) const {
  if (!is_half_full()) {
    return {};
  }
  std::vector<std::pair<std::size_t, ConnectionId>> idle;
  for (const auto& [id, usage] : usage_) {
    if (usage.idle_since <= now - kStallTimeout) {
      idle.emplace_back(usage.bytes, id);
    }
  }
  std::ranges::sort(idle, std::greater{});
  std::vector<ConnectionId> chosen;
  for (std::size_t left = total_; const auto& [bytes, id] : idle) {
    if (left > limit_ / 2) {
      chosen.push_back(id);
      left -= bytes;
    }
  }
  return chosen;
}

Instant MemoryBudget::next_check(Instant now) const {
  return is_half_full() ? now + kStallTimeout / 10 : kNever;
}

}  // namespace covey::server
