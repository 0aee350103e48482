#include "core/storage/watermarks.hpp"

#include <algorithm>

#include "core/storage/block.hpp"

namespace covey::storage {
namespace {

constexpr std::uint64_t kSlotBytes = 4 * kKiB;
// These limits make a record fit its slot.
constexpr std::size_t kMaxLocationBytes = kKiB;
constexpr std::size_t kMaxPeers = 128;

// This declaration is the format of a slot.
struct WatermarksRecord {
  std::uint64_t writes;  // The slot with the higher count is the newer one.
  ServerId owner;
  bool standalone;
  EpochsRecord epochs;
  std::uint32_t feature_level;
  SegmentHeader segment;
  Zxid synced;
  Zxid committed;
  std::string log_location;
  std::vector<PeerPosition> peers;
};

Bytes slot_at(std::uint64_t offset, std::uint64_t writes, const Watermarks& watermarks) {
  const EpochsFile& file = watermarks.epochs;
  WatermarksRecord record{writes,
                          file.owner.id,
                          file.owner.standalone,
                          file.epochs.to_format(),
                          file.feature_level,
                          watermarks.log.segment,
                          watermarks.log.synced,
                          watermarks.committed,
                          watermarks.log_location,
                          watermarks.peers};
  record.peers.resize(std::min(record.peers.size(), kMaxPeers));
  Bytes slot;
  append_block(slot, offset, encode(FileKind::watermarks, kFirstFeatureLevel, record));
  slot.resize(kSlotBytes, '\0');
  return slot;
}

}  // namespace

std::string log_location_of(const Directories& directories) {
  return directories.are_separate() ? directories.log.location().substr(0, kMaxLocationBytes) : "";
}

std::optional<Watermarks> load_watermarks(Disk& disk) {
  std::optional<WatermarksRecord> newest;
  for (const std::uint64_t offset : {std::uint64_t{0}, kSlotBytes}) {
    try {
      const auto slot = BlockReader::open(disk, kWatermarksFileName, FileKind::watermarks, offset);
      if (!slot) {
        return std::nullopt;
      }
      if (auto record = slot->header<WatermarksRecord>();
          !newest || record.writes > newest->writes) {
        newest = std::move(record);
      }
    } catch (const DamageError&) {
      if (offset > 0 && !newest) {
        throw;
      }
    }
  }
  const WatermarksRecord& record = newest.value();
  return Watermarks{
      {{record.owner, record.standalone}, Epochs::from_format(record.epochs), record.feature_level},
      {record.segment, record.synced},
      record.committed,
      record.log_location,
      record.peers};
}

void WatermarksWriter::write(const Watermarks& watermarks) {
  ++writes_;
  if (!file_) {
    file_ = write_atomically(
        disk_, kWatermarksFileName,
        slot_at(0, writes_, watermarks) + slot_at(kSlotBytes, writes_, watermarks));
    return;
  }
  const std::uint64_t offset = writes_ % 2 * kSlotBytes;
  file_->write(offset, slot_at(offset, writes_, watermarks));
  file_->sync();
}

}  // namespace covey::storage
