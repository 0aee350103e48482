#pragma once

#include <cstdint>

#include "core/server/context.hpp"

namespace covey::server {

// A little more than a snapshot of this state takes.
std::uint64_t snapshot_size(const tree::State& state);
// That, and room for the log to go on.
std::uint64_t room_for_snapshot(const tree::State& state, const Options& options);

// Keeps each directory's reserve (storage/reserve.hpp) as large as a start on a full disk needs.
class DiskReserve {
 public:
  explicit DiskReserve(Context& context) : context_(context) {}

  void end_turn();

 private:
  Context& context_;
  std::uint64_t bytes_ = 0;
  Instant next_attempt_ = Instant::min();
};

}  // namespace covey::server
