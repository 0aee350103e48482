#pragma once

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
// Oldest first.
std::vector<Zxid> list_snapshots(Disk& disk);

// Writes a snapshot's parts, which are opaque here. Nothing counts until finish() returns.
class SnapshotWriter {
 public:
  // A writer replaces the unfinished work of any earlier one with the same `purpose`.
  SnapshotWriter(Disk& disk, Zxid zxid, std::string_view purpose);

  void add(BytesView part);
  // It replaces any snapshot with the same zxid.
  void finish();

 private:
  Disk& disk_;
  Zxid zxid_;
  std::string draft_name_;
  std::unique_ptr<File> file_;
  std::uint64_t size_ = 0;
  std::uint64_t synced_ = 0;
};

struct SnapshotCursor {
  Zxid zxid{};               // Zero for the newest snapshot.
  std::uint64_t offset = 0;  // Zero for its first part.
  // Open from the first read on, so that the file may be purged or replaced meanwhile.
  std::shared_ptr<BlockReader> file;
};

struct SnapshotReadResult {
  Bytes bytes;  // Empty after the last part.
  SnapshotCursor next;
};

// Nothing if the snapshot was purged before its first read. Throws Damage.
std::optional<SnapshotReadResult> read_snapshot(Disk& disk, SnapshotCursor from);
// Reads all of it, and returns what is wrong with it, if anything is.
std::optional<DamageError> verify_snapshot(Disk& disk, Zxid zxid);

}  // namespace covey::storage
