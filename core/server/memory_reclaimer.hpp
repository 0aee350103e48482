#pragma once

#include <cstddef>

#include "core/server/context.hpp"

namespace covey::server {

// Gives back the memory that the state no longer needs. It drops the listings that clients have
// stopped reading, and has the allocator return its free pages when the tree has shrunk.
class MemoryReclaimer {
 public:
  explicit MemoryReclaimer(Context& context) : context_(context) {}

  void end_turn();

 private:
  // Returns the bytes that were freed.
  std::size_t drop_unused_listings();

  Context& context_;
  Instant next_sweep_ = kNever;
  Instant next_release_ = Instant::min();
  std::size_t peak_bytes_ = 0;  // The largest that the state has been since the last release.
  bool was_ever_large_ = false;
};

}  // namespace covey::server
