#pragma once

// What a QuorumPeer asks of the replica that owns it: messages, disk work and delivery.

#include <cstdint>
#include <optional>
#include <variant>

#include "core/storage/epochs.hpp"
#include "core/storage/log_entry.hpp"
#include "core/storage/log_reader.hpp"
#include "core/storage/snapshot.hpp"
#include "core/zab/history.hpp"
#include "core/zab/messages.hpp"

namespace covey::zab {

using storage::LogEntry;

// Makes `last` the end of the log, to truncate it or to continue after a snapshot.
struct RestartLog {
  Zxid last;
};

struct StoreSnapshotPart {
  Zxid zxid;
  bool first;
  Bytes bytes;  // An empty part ends the snapshot.
};

// Marks the snapshots and the log as invalid, so that they are never replayed. Nothing else is
// stored until DiscardHistory, not even Epochs, because an epoch that a server without a history
// has accepted counts for nothing.
struct InvalidateHistory {};

// Sets every snapshot and the whole log aside, and starts an empty log.
struct DiscardHistory {};

using StoreRequest = std::variant<LogEntry, storage::Epochs, RestartLog, StoreSnapshotPart,
                                  InvalidateHistory, DiscardHistory>;

// Matches a disk read with its result.
enum class DiskReadId : std::uint64_t {};

// Receives a QuorumPeer's effects. No method may block, or call back into the QuorumPeer.
class EffectSink {
 public:
  virtual ~EffectSink() = default;

  // A link delivers in order, and loses messages only by going down.
  virtual void send(ServerId peer, const Message& message) = 0;
  // Whether more of the history may be sent to the peer now. After a result of false, call
  // QuorumPeer::advance() again once the link has room.
  virtual bool has_room(ServerId peer) = 0;
  // Closes the link. The QuorumPeer has already forgotten it.
  virtual void disconnect(ServerId peer) = 0;

  // Stores must become durable in the order of these calls. Report them to QuorumPeer::stored().
  virtual void store(StoreRequest store) = 0;
  // Pass the results to QuorumPeer::log_read() and QuorumPeer::snapshot_read().
  virtual void read_log(DiskReadId id, const storage::LogCursor& from, Zxid through) = 0;
  virtual void read_snapshot(DiskReadId id, const storage::SnapshotCursor& from) = 0;

  // Is called for each committed entry, in order. It returns false to pause before the entry's end.
  // The next QuorumPeer::advance() then offers the same entry again, unless a snapshot or a rebuild
  // has replaced the history.
  virtual bool deliver(const LogEntry& entry) = 0;
  // When the empty last part arrives, the snapshot replaces all that has been delivered, and this
  // returns the snapshot's history. A snapshot that is not a complete state replaces nothing.
  virtual std::optional<History> install_snapshot_part(const SnapshotPart& part, bool first) = 0;
  // A follower found the contents of this snapshot wrong, although its checksums are right.
  virtual void snapshot_rejected(Zxid zxid) = 0;
  // Answers QuorumPeer::request_read_index(). All that the leader had proposed when it received the
  // request has been delivered by now.
  virtual void read_index_reached(std::uint64_t number) = 0;
  // The learner's serving period has ended. Its requests that are not yet in a batch must never be
  // proposed; see ServingPeriod.
  virtual void drop_requests_from(ServerId learner) = 0;
};

}  // namespace covey::zab
