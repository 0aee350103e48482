#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <utility>

#include "core/zab/local_state.hpp"

namespace covey::zab {

// Sends the leader's history to one follower, no faster than the follower stores it: a snapshot if
// it is too far behind, then entries from the disk, then from memory. Catching up and keeping up
// are the same thing, so a slow follower costs the leader no memory.
class Replicator {
 public:
  // Tells the follower how it will be brought up to date.
  Replicator(LocalState& member, ServerId follower, const AckEpoch& join);

  // The follower's log ends here, once all that was sent has arrived.
  [[nodiscard]] Zxid sent() const { return log_.after; }
  [[nodiscard]] bool awaits(DiskReadId id) const { return reading_ == id; }

  // These return false if what the follower needs next is not there.
  bool send_more(const Ack& acknowledged);
  bool resume(const storage::LogReadResult& extract);
  bool resume(const std::optional<storage::SnapshotReadResult>& part);

 private:
  void send(decltype(ToFollower::message) message) const;
  void send_entry(const LogEntry& entry);
  DiskReadId begin_read();

  LocalState& local_;
  ServerId follower_;
  bool is_sending_snapshot_;
  std::uint64_t parts_sent_ = 0;  // Over this link.
  storage::LogCursor log_;
  std::optional<DiskReadId> reading_;
  std::deque<std::pair<Zxid, std::size_t>> unacknowledged_;
  std::size_t unacknowledged_bytes_ = 0;
};

}  // namespace covey::zab
