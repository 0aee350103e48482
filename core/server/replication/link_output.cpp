#include "core/server/replication/link_output.hpp"

#include <algorithm>
#include <utility>

namespace covey::server {
namespace {

constexpr Milliseconds kWindowInterval{100};
constexpr std::size_t kMinWindowBytes = 32 * kKiB;
constexpr std::size_t kMaxWindowBytes = 2 * kMiB;
constexpr std::size_t kFragmentBytes = kMinWindowBytes;

}  // namespace

void LinkOutput::write_in_fragments(const zab::Message& message) {
  Writer(unsent_fragments_.back()).write(message);
  context_.charge(cost::of_bytes(unsent_fragments_.size()));
}

std::size_t LinkOutput::window() const {
  return std::clamp(std::max(sent_in_interval_, sent_in_last_interval_), kMinWindowBytes,
                    kMaxWindowBytes);
}

bool LinkOutput::has_room() {
  awaits_room_ = !is_below_window() || !unsent_fragments_.empty();
  return !awaits_room_;
}

bool LinkOutput::sent(std::size_t bytes) {
  sent_in_interval_ += bytes;
  return is_below_window() && std::exchange(awaits_room_, false);
}

void LinkOutput::begin_turn() {
  if (context_.now >= interval_ends_) {
    interval_ends_ = context_.now + kWindowInterval;
    sent_in_last_interval_ = std::exchange(sent_in_interval_, 0);
  }
}

void LinkOutput::end_turn() {
  while (!unsent_fragments_.empty() && is_below_window()) {
    const BytesView bytes = unsent_fragments_.unread().substr(0, kFragmentBytes);
    write_frame(PeerFrame{Fragment{bytes, /*is_last=*/bytes.size() == unsent_fragments_.size()}});
    unsent_fragments_.consume(bytes.size());
  }
  awaits_room_ = awaits_room_ || !unsent_fragments_.empty();
}

}  // namespace covey::server
