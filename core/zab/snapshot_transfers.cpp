#include "core/zab/snapshot_transfers.hpp"

#include <algorithm>

#include "core/base/limits.hpp"

namespace covey::zab {
namespace {

// A transfer pins the log. These limits keep a follower that stays away, or is slower than the
// writes, from filling the leader's disk.
constexpr std::chrono::seconds kUnusedLifetime{30};
constexpr std::uint64_t kMaxPinnedLogBytes = std::uint64_t{4096} * kMiB;

}  // namespace

SnapshotTransfer& SnapshotTransfers::begin(ServerId follower, const SnapshotProgress& received,
                                           std::uint64_t id, Zxid base, Instant now) {
  SnapshotTransfer& transfer = transfers_[follower];
  const bool can_resume = received.transfer != 0 && received.transfer == transfer.id &&
                          transfer.pinned >= base && received.parts <= transfer.parts_sent &&
                          transfer.parts_sent - received.parts < transfer.cursors.size();
  if (can_resume) {
    transfer.cursors.resize(transfer.cursors.size() - (transfer.parts_sent - received.parts));
    transfer.parts_sent = received.parts;
  } else {
    transfer = {.id = id, .pinned = base, .log_bytes_at_start = log_bytes_};
    transfer.cursors.emplace_back();
  }
  transfer.expires = now + kUnusedLifetime;
  return transfer;
}

SnapshotTransfer* SnapshotTransfers::renew(ServerId follower, Instant now) {
  const auto found = transfers_.find(follower);
  if (found == transfers_.end()) {
    return nullptr;
  }
  found->second.expires = now + kUnusedLifetime;
  return &found->second;
}

void SnapshotTransfers::expire(Instant now) {
  std::erase_if(transfers_, [&](const auto& each) {
    return now >= each.second.expires ||
           log_bytes_ - each.second.log_bytes_at_start > kMaxPinnedLogBytes;
  });
}

std::optional<Zxid> SnapshotTransfers::pinned() const {
  std::optional<Zxid> oldest;
  for (const auto& [follower, transfer] : transfers_) {
    oldest = std::min(transfer.pinned, oldest.value_or(transfer.pinned));
  }
  return oldest;
}

}  // namespace covey::zab
