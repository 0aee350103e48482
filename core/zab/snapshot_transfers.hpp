#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>

#include "core/base/time.hpp"
#include "core/storage/snapshot.hpp"
#include "core/zab/messages.hpp"

namespace covey::zab {

// A snapshot that is being sent to a follower. It outlives links and epochs, so that the follower
// can resume it, and it pins the log that the follower will need afterwards.
struct SnapshotTransfer {
  std::uint64_t id = 0;
  Zxid pinned{};  // The log after this zxid is not purged.
  Instant expires;
  std::uint64_t log_bytes_at_start = 0;
  std::uint64_t parts_sent = 0;
  // Where the next part begins, behind the places of some earlier ones. Empty once the follower
  // has installed the snapshot.
  std::deque<storage::SnapshotCursor> cursors;
};

// A member's transfers, by follower.
class SnapshotTransfers {
 public:
  // Resumes where the follower is if that is possible, and otherwise starts a transfer with `id`.
  SnapshotTransfer& begin(ServerId follower, const SnapshotProgress& received, std::uint64_t id,
                          Zxid base, Instant now);
  // Null if there is none. Otherwise it is in use, and its life is extended.
  SnapshotTransfer* renew(ServerId follower, Instant now);
  void end(ServerId follower) { transfers_.erase(follower); }
  void clear() { transfers_.clear(); }

  void count_logged(std::size_t bytes) { log_bytes_ += bytes; }
  void expire(Instant now);
  // The oldest zxid after which a follower needs the log.
  [[nodiscard]] std::optional<Zxid> pinned() const;

 private:
  std::map<ServerId, SnapshotTransfer> transfers_;
  std::uint64_t log_bytes_ = 0;
};

}  // namespace covey::zab
