#include "core/server/memory_reclaimer.hpp"

#include <algorithm>

#include "core/tree/listings.hpp"

namespace covey::server {
namespace {

// A listing is dropped after one to two of these without a reader.
constexpr Milliseconds kListingSweepInterval{10'000};

// The allocator holds a lock while it returns pages, and the loop may need that lock. So memory is
// returned in several steps while its use shrinks. Otherwise the last free() could return it
// all at once, on the loop.
constexpr std::size_t kReleaseStepBytes = 16 * kMiB;
constexpr Milliseconds kReleaseInterval{250};
// The last few nodes of a large tree may each have kept several pages in use.
constexpr std::size_t kMinReleaseBytes = 32 * kKiB;
// Watches come and go all the time, so it takes many to be worth a release.
constexpr std::size_t kMinWatchReleaseBytes = 4 * kMiB;

bool has_shrunk(std::size_t peak, std::size_t bytes, std::size_t min_bytes) {
  return peak - bytes >= std::clamp(peak / 4, min_bytes, kReleaseStepBytes);
}

std::size_t estimated_bytes(const tree::Tree& tree) {
  return tree.data_bytes() + (tree.size() * sizeof(tree::Node));
}

}  // namespace

void MemoryReclaimer::end_turn(std::size_t watch_bytes, std::size_t buffer_bytes) {
  const std::size_t bytes = estimated_bytes(context_.state->tree());
  peak_bytes_ = std::max(peak_bytes_, bytes) + drop_unused_listings();
  was_ever_large_ = was_ever_large_ || peak_bytes_ >= kReleaseStepBytes / 4;
  peak_watch_bytes_ = std::max(peak_watch_bytes_, watch_bytes);
  peak_buffer_bytes_ = std::max(peak_buffer_bytes_, buffer_bytes);
  const bool tree_has_shrunk = was_ever_large_ && has_shrunk(peak_bytes_, bytes, kMinReleaseBytes);
  if (!tree_has_shrunk && !has_shrunk(peak_watch_bytes_, watch_bytes, kMinWatchReleaseBytes) &&
      !has_shrunk(peak_buffer_bytes_, buffer_bytes, kReleaseStepBytes)) {
    return;
  }
  if (context_.now < next_release_) {
    context_.wake_by(next_release_);
    return;
  }
  peak_bytes_ = bytes;
  peak_watch_bytes_ = watch_bytes;
  peak_buffer_bytes_ = buffer_bytes;
  next_release_ = context_.now + kReleaseInterval;
  context_.effects.disk_jobs.push_back(
      {.lane = DiskLane::bulk, .work = [] {}, .releases_memory = true});
}

std::size_t MemoryReclaimer::drop_unused_listings() {
  tree::Listings& listings = context_.state->tree().listings();
  const std::size_t freed = context_.now >= next_sweep_ ? listings.drop_unused() : 0;
  if (listings.empty()) {
    next_sweep_ = kNever;
  } else if (next_sweep_ == kNever || context_.now >= next_sweep_) {
    next_sweep_ = context_.now + kListingSweepInterval;
  }
  context_.wake_by(next_sweep_);
  return freed;
}

}  // namespace covey::server
