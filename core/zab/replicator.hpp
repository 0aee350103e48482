#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <utility>

#include "core/zab/local_state.hpp"

namespace covey::zab {

// Sends the leader's history to one follower or observer, like ZooKeeper's LearnerHandler. It sends
// a snapshot if the follower is too far behind, then entries from the disk, then entries from
// memory. It sends no faster than the link carries and the follower stores. Synchronisation and
// broadcast take the same path, so a slow follower costs the leader no memory.
class Replicator {
 public:
  // Sends StartSync, which tells the follower how it will be brought up to date.
  Replicator(LocalState& local, ServerId follower, const AckEpoch& ack_epoch);

  // The follower's log will end at this zxid, once all that was sent has arrived.
  [[nodiscard]] Zxid sent() const { return log_.after; }
  [[nodiscard]] bool awaits(DiskReadId id) const { return reading_ == id; }

  // These return false if the leader no longer has what the follower needs next.
  bool send_more(const Ack& acknowledged);
  bool resume(const storage::LogReadResult& read);
  bool resume(const std::optional<storage::SnapshotReadResult>& part);

 private:
  [[nodiscard]] bool has_room() const { return local_.effects().has_room(follower_); }
  void send(decltype(ToFollower::message) message) const;
  void send_entry(const LogEntry& entry);
  DiskReadId begin_read();

  LocalState& local_;
  ServerId follower_;
  bool is_sending_snapshot_;
  std::uint64_t parts_sent_ = 0;  // This counts only the parts sent over this link.
  storage::LogCursor log_;
  std::optional<DiskReadId> reading_;
  std::deque<std::pair<Zxid, std::size_t>> unacknowledged_;
  std::size_t unacknowledged_bytes_ = 0;
};

}  // namespace covey::zab
