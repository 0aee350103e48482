#pragma once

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

// Makes `last` the end of the log.
struct RestartLog {
  Zxid last;
};

struct StoreSnapshotPart {
  Zxid zxid;
  bool first;
  Bytes bytes;  // Empty after the last part.
};

// Marks the snapshots and the log as not to be used again. Until DiscardHistory, nothing else is
// stored, not even Epochs: the promises of a member without a history count for nothing.
struct InvalidateHistory {};

// Sets every snapshot and the whole log aside, and starts an empty log.
struct DiscardHistory {};

using StoreRequest = std::variant<LogEntry, storage::Epochs, RestartLog, StoreSnapshotPart,
                                  InvalidateHistory, DiscardHistory>;

// Matches a read with its answer.
enum class DiskReadId : std::uint64_t {};

// Takes a Node's effects. No call may block, or call back into the node.
class EffectSink {
 public:
  virtual ~EffectSink() = default;

  // A link delivers in order, and loses messages only by going down.
  virtual void send(ServerId peer, const Message& message) = 0;
  // Closes the link. The node has already forgotten it.
  virtual void disconnect(ServerId peer) = 0;

  // Each must be durable before the next one can be. Report progress to Node::stored().
  virtual void store(StoreRequest store) = 0;
  // Answer with Node::log_read() and Node::snapshot_read().
  virtual void read_log(DiskReadId id, const storage::LogCursor& from, Zxid through) = 0;
  virtual void read_snapshot(DiskReadId id, const storage::SnapshotCursor& from) = 0;

  // Each committed entry, once and in order.
  virtual void deliver(const LogEntry& entry) = 0;
  // Once its empty last part arrives, the snapshot replaces all that has been delivered, and this
  // returns the history that it holds. If it is not a whole state, it replaces nothing.
  virtual std::optional<History> install_snapshot_part(const SnapshotPart& part, bool first) = 0;
  // A follower found this snapshot wrong, though its checksums are right.
  virtual void snapshot_rejected(Zxid zxid) = 0;
  // Answers Node::confirm(), after delivering all that the leader had proposed when it was asked.
  virtual void read_index_reached(std::uint64_t number) = 0;
};

}  // namespace covey::zab
