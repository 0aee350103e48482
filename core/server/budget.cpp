#include "core/server/budget.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace covey::server {
namespace {

constexpr Milliseconds kPatience{1000};

}  // namespace

void Budget::update(ConnectionId id, std::size_t bytes, Instant idle_from) {
  if (bytes <= kFreeBytes) {
    if (const auto held = holdings_.find(id); held != holdings_.end()) {
      total_ -= held->second.bytes;
      holdings_.erase(held);
    }
    return;
  }
  Holding& holding = holdings_[id];
  if (bytes < holding.bytes || idle_from == kNever || holding.idle_since == kNever) {
    holding.idle_since = idle_from;
  }
  total_ += bytes - std::exchange(holding.bytes, bytes);
}

std::vector<ConnectionId> Budget::hoarders(Instant now) const {
  if (total_ <= limit_ / 2) {
    return {};
  }
  std::vector<std::pair<std::size_t, ConnectionId>> idle;
  for (const auto& [id, holding] : holdings_) {
    if (holding.idle_since <= now - kPatience) {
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

Instant Budget::next_check(Instant now) const {
  return total_ > limit_ / 2 ? now + kPatience / 10 : kNever;
}

}  // namespace covey::server
