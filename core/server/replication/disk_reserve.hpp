#pragma once

#include <cstdint>

#include "core/server/context.hpp"

namespace covey::server {

// Returns a little more than the size of a snapshot of this state.
std::uint64_t snapshot_size(const tree::State& state);
// Returns snapshot_size(), plus room for the log to grow.
std::uint64_t room_for_snapshot(const tree::State& state, const Options& options);
// Returns how much of the history to keep. If `now` is zero, none of it counts as too old.
storage::Retention retention_for(const tree::State& state, const Options& options, WallTime now);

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
