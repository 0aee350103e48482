#pragma once

#include <cstddef>

#include "core/server/context.hpp"

namespace covey::server {

// Gives back the memory that the state no longer needs. It drops the listings that clients have
// stopped reading, and has the allocator return its free pages when the tree, the watches or the
// clients' buffers have shrunk.
class MemoryReclaimer {
 public:
  explicit MemoryReclaimer(Context& context) : context_(context) {}

  // `watch_bytes` is the memory that the watches and their events take now, and `buffer_bytes`
  // is that of large requests and replies.
  void end_turn(std::size_t watch_bytes, std::size_t buffer_bytes);

 private:
  // Returns the bytes that were freed.
  std::size_t drop_unused_listings();

  Context& context_;
  Instant next_sweep_ = kNever;
  Instant next_release_ = Instant::min();
  std::size_t peak_bytes_ = 0;  // The largest that the state has been since the last release.
  std::size_t peak_watch_bytes_ = 0;
  std::size_t peak_buffer_bytes_ = 0;
  bool was_ever_large_ = false;
};

}  // namespace covey::server
