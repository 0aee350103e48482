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

// A snapshot that is being sent to a follower. The transfer outlives links and epochs, so that the
// follower can resume it. It also pins the log that the follower will need afterwards.
struct SnapshotTransfer {
  std::uint64_t id = 0;
  Zxid pinned{};  // The log after this zxid is not purged.
  Instant expires;
  std::uint64_t log_bytes_at_start = 0;
  std::uint64_t parts_sent = 0;
  // The last cursor is where the next part begins. The others are where recent parts began, for
  // resuming. There are none once the follower has installed the snapshot.
  std::deque<storage::SnapshotCursor> cursors;
};

// A leader's snapshot transfers, at most one for each follower.
class SnapshotTransfers {
 public:
  // Resumes after the parts that the follower has, or else starts a new transfer with `id`.
  SnapshotTransfer& begin(ServerId follower, const SnapshotProgress& received, std::uint64_t id,
                          Zxid base, Instant now);
  // Returns the follower's transfer and extends its life, or returns null.
  SnapshotTransfer* renew(ServerId follower, Instant now);
  void end(ServerId follower) { transfers_.erase(follower); }
  void clear() { transfers_.clear(); }

  void count_logged(std::size_t bytes) { log_bytes_ += bytes; }
  void expire(Instant now);
  // Returns the oldest zxid after which some follower still needs the log.
  [[nodiscard]] std::optional<Zxid> pinned() const;

 private:
  std::map<ServerId, SnapshotTransfer> transfers_;
  std::uint64_t log_bytes_ = 0;
};

}  // namespace covey::zab
