#include "core/storage/snapshot.hpp"

#include <algorithm>
#include <utility>

#include "core/base/text.hpp"

namespace covey::storage {

std::string snapshot_name(Zxid zxid) {
  return text("snapshot.{:016x}", raw(zxid));
}

std::vector<Zxid> list_snapshots(Disk& disk) {
  std::vector<Zxid> snapshots;
  for (const std::string& name : disk.list()) {
    std::string_view rest = name;
    if (const auto zxid = take_number(rest, "snapshot."); zxid && rest.empty()) {
      snapshots.push_back(Zxid{*zxid});
    }
  }
  std::ranges::sort(snapshots);
  return snapshots;
}

SnapshotWriter::SnapshotWriter(Disk& disk, Zxid zxid, std::string_view purpose)
    : zxid_(zxid), draft_(disk, text("snapshot.{}{}", purpose, kDraftSuffix)) {
  draft_.append(header_block(FileKind::snapshot, encode(zxid)));
}

void SnapshotWriter::add(BytesView part) {
  Bytes block;
  append_block(block, draft_.size(), part);
  draft_.append(block);
}

void SnapshotWriter::finish() {
  add({});
  draft_.commit(snapshot_name(zxid_));
}

std::optional<SnapshotReadResult> read_snapshot(Disk& disk, SnapshotCursor from) {
  if (from.zxid == Zxid{}) {
    const std::vector<Zxid> snapshots = list_snapshots(disk);
    from.zxid = snapshots.empty() ? Zxid{} : snapshots.back();
  }
  if (!from.file) {
    auto blocks = BlockReader::open(disk, snapshot_name(from.zxid), FileKind::snapshot);
    if (!blocks) {
      return std::nullopt;
    }
    if (blocks->header<Zxid>() != from.zxid) {
      throw blocks->damage(0, "it is not the snapshot that its name says");
    }
    from.file = std::make_shared<BlockReader>(*std::move(blocks));
  }
  if (from.offset > 0) {
    from.file->seek(from.offset);
  }
  Bytes bytes = from.file->next();
  from.offset = from.file->offset();
  return SnapshotReadResult{std::move(bytes), std::move(from)};
}

std::optional<DamageError> verify_snapshot(Disk& disk, Zxid zxid) {
  try {
    for (auto part = read_snapshot(disk, {zxid}); part && !part->bytes.empty();) {
      part = read_snapshot(disk, part->next);
    }
    return std::nullopt;
  } catch (const DamageError& damage) {
    return damage;
  }
}

}  // namespace covey::storage
