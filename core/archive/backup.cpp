#include "core/archive/backup.hpp"

#include <functional>
#include <utility>

#include "core/base/hash.hpp"
#include "core/base/limits.hpp"
#include "core/base/text.hpp"
#include "core/storage/epochs.hpp"
#include "core/storage/snapshot.hpp"
#include "core/tree/snapshot.hpp"

namespace covey::archive {
namespace {

using storage::BlockReader;
using storage::StorageError;

constexpr storage::FileKind kBackupKind{0x43565942};  // "CVYB"
constexpr std::uint64_t kKindOffset = 12;

// A block's own checksum would also accept a block from the same offset of another backup. The seal
// is a second checksum, which chains the label and all the parts together.
std::uint64_t first_seal(const BackupLabel& label) {
  return hash_bytes(encode(label));
}

BlockReader open_backup(storage::Disk& disk, const std::string& name) {
  if (const auto file = disk.open(name); file && !is_backup(*file)) {
    throw storage::DamageError(
        text("{}/{} is not a Covey backup: {}", disk.location(), name,
             file->size() == 0 ? "it is empty" : "it does not begin like one"));
  }
  auto blocks = BlockReader::open(disk, name, kBackupKind);
  if (!blocks) {
    throw StorageError(text("{}/{} does not exist", disk.location(), name));
  }
  return *std::move(blocks);
}

void read_parts(BlockReader& blocks, const std::function<void(BytesView)>& take) {
  std::uint64_t seal = first_seal(blocks.header<BackupLabel>());
  for (Bytes part = blocks.next(); !part.empty(); part = blocks.next()) {
    seal = hash_bytes(part, seal);
    take(part);
  }
  const std::uint64_t seal_offset = blocks.offset();
  if (blocks.next() != encode(seal)) {
    throw blocks.damage(seal_offset, "its parts do not belong together");
  }
  if (blocks.offset() != blocks.file().size()) {
    throw blocks.damage(blocks.offset(), "something has been added to its end");
  }
}

}  // namespace

BackupSource::BackupSource(storage::Disk& data_disk, const BackupLabel& label)
    : label_(label), seal_(first_seal(label)) {
  if (label.zxid == Zxid{}) {  // Nothing has ever been written, so there is no snapshot file.
    next_part_ =
        [part =
             tree::SnapshotEncoder(*tree::State::initial(), kMiB).next_part().value()]() mutable {
          return std::exchange(part, {});
        };
    return;
  }
  auto snapshot =
      BlockReader::open(data_disk, storage::snapshot_name(label.zxid), storage::FileKind::snapshot);
  if (!snapshot) {
    throw StorageError(
        text("the snapshot at zxid {:#x} was purged before it could be read; try again",
             raw(label.zxid)));
  }
  size_ = snapshot->file().size();
  next_part_ = [blocks = std::make_shared<BlockReader>(*std::move(snapshot))] {
    return blocks->next();
  };
}

Bytes BackupSource::next() {
  Bytes piece;
  if (offset_ == 0) {
    first_part_ = next_part_();
    piece = storage::header_block(kBackupKind, encode(label_),
                                  tree::feature_level_of_snapshot(*first_part_));
  } else if (next_part_) {
    const Bytes part = first_part_ ? *std::exchange(first_part_, std::nullopt) : next_part_();
    storage::append_block(piece, offset_, part);
    if (part.empty()) {
      storage::append_block(piece, offset_ + piece.size(), encode(seal_));
      next_part_ = nullptr;
    }
    seal_ = hash_bytes(part, seal_);
  }
  offset_ += piece.size();
  return piece;
}

BackupDraft::BackupDraft(storage::Disk& disk, std::string name, std::string_view tag)
    : disk_(disk),
      name_(std::move(name)),
      draft_(disk, text("covey-{}{}", tag, storage::kDraftSuffix)) {}

BackupDraft::~BackupDraft() {
  try {
    if (!is_committed_) {
      disk_.remove(draft_.name());
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first error matters more.
  }
}

BackupLabel BackupDraft::commit() {
  BlockReader blocks = open_backup(disk_, draft_.name());
  read_parts(blocks, [](BytesView /*part*/) {});
  draft_.commit(name_);
  is_committed_ = true;
  return blocks.header<BackupLabel>();
}

bool is_backup(storage::File& file) {
  return decode<storage::FileKind>(file.read(kKindOffset, sizeof kBackupKind)) == kBackupKind;
}

BackupLabel read_backup_label(storage::Disk& disk, const std::string& name) {
  return open_backup(disk, name).header<BackupLabel>();
}

Backup read_backup(storage::Disk& disk, const std::string& name,
                   const storage::OnProgress& progress) {
  BlockReader blocks = open_backup(disk, name);
  const auto label = blocks.header<BackupLabel>();
  tree::SnapshotDecoder loader(label.zxid);
  read_parts(blocks, [&](BytesView part) {
    loader.add(part);
    if (progress) {
      progress(blocks.offset(), blocks.file().size());
    }
  });
  auto state = std::move(loader).finish();
  if (!state || epoch_of(state->applied()) > storage::kLastSeedEpoch) {
    throw storage::DamageError(
        text("{}/{} is damaged: its checksums are right, but it does not hold a whole tree",
             disk.location(), name));
  }
  return {label, std::move(state)};
}

}  // namespace covey::archive
