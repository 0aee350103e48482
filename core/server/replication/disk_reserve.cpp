#include "core/server/replication/disk_reserve.hpp"

#include "core/storage/reserve.hpp"

namespace covey::server {
namespace {

constexpr std::uint64_t kBytesPerNode = 100;
constexpr std::chrono::seconds kRetryInterval{10};

}  // namespace

std::uint64_t snapshot_size(const tree::State& state) {
  return state.tree().data_bytes() + (kBytesPerNode * state.tree().size());
}

std::uint64_t room_for_snapshot(const tree::State& state, const Options& options) {
  return options.reserve_bytes + snapshot_size(state);
}

storage::Retention retention_for(const tree::State& state, const Options& options, WallTime now) {
  const tree::ClusterMetadata& cluster = state.cluster();
  return {.bytes = cluster.is_recorded() ? options.history_retention_bytes : 0,
          .since = WallTime{raw(now) - options.history_retention.count()},
          .start = cluster.history.start,
          .forgotten = cluster.history.forgotten};
}

void DiskReserve::end_turn() {
  const std::uint64_t needed = room_for_snapshot(*context_.state, context_.options);
  if (needed <= bytes_ || context_.now < next_attempt_) {
    return;
  }
  next_attempt_ = kNever;
  context_.add_disk_job_with_result(
      DiskLane::bulk,
      [needed, directories = context_.directories(), base = context_.options.reserve_bytes] {
        if (directories.are_separate()) {
          storage::keep_reserve(directories.log, base);
        }
        return storage::keep_reserve(directories.data, needed + (needed / 4));
      },
      [this, needed](std::uint64_t kept) {
        bytes_ = kept;
        next_attempt_ = context_.now + (bytes_ < needed ? kRetryInterval : Duration{});
      });
}

}  // namespace covey::server
