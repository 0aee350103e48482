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
  Usage& holding = usage_[id];
  if (bytes < holding.bytes || idle_from == kNever || holding.idle_since == kNever) {
    holding.idle_since = idle_from;
  }
  total_ += bytes - std::exchange(holding.bytes, bytes);
}

std::vector<ConnectionId> MemoryBudget::stalled_connections(Instant now) const {
  if (total_ <= limit_ / 2) {
    return {};
  }
  std::vector<std::pair<std::size_t, ConnectionId>> idle;
  for (const auto& [id, holding] : usage_) {
    if (holding.idle_since <= now - kStallTimeout) {
      idle.emplace_back(holding.bytes, id);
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
  return total_ > limit_ / 2 ? now + kStallTimeout / 10 : kNever;
}

}  // namespace covey::server
