#pragma once

// Snapshot files. A snapshot is a series of parts, whose contents tree/ encodes and decodes.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/ids.hpp"
#include "core/storage/block.hpp"

namespace covey::storage {

std::string snapshot_name(Zxid zxid);
// Returns the snapshots' zxids, oldest first.
std::vector<Zxid> list_snapshots(Disk& disk);

// Writes a snapshot as a draft. The snapshot exists only once finish() has returned.
class SnapshotWriter {
 public:
  // The draft replaces any earlier draft with the same `purpose`.
  SnapshotWriter(Disk& disk, Zxid zxid, std::string_view purpose);

  void add(BytesView part);
  // Commits the draft, which replaces any snapshot with the same zxid.
  void finish();
  void abandon() { draft_.remove(); }

 private:
  Zxid zxid_;
  DraftFile draft_;
};

struct SnapshotCursor {
  Zxid zxid{};               // Zero means the newest snapshot.
  std::uint64_t offset = 0;  // Zero means the first part.
  // The first read opens the file, so it may be purged or replaced during later reads.
  std::shared_ptr<BlockReader> file;
};

struct SnapshotReadResult {
  Bytes bytes;  // An empty part ends the snapshot.
  SnapshotCursor next;
};

// Reads one part, or nothing if the snapshot was purged before its first read. Throws DamageError.
std::optional<SnapshotReadResult> read_snapshot(Disk& disk, SnapshotCursor from);
// Reads the whole snapshot, and returns the damage that it finds, if any.
std::optional<DamageError> verify_snapshot(Disk& disk, Zxid zxid);

}  // namespace covey::storage
