#include "core/storage/epochs.hpp"

#include "core/storage/block.hpp"

namespace covey::storage {
namespace {

// The header of the file.
struct EpochsHeader {
  ServerId owner;
  bool standalone;
  EpochsRecord epochs;
  MayEnd unless_refilling;
  bool refilling;
};

}  // namespace

EpochsRecord Epochs::to_format() const {
  return {raw(cluster), raw(accepted), raw(accepted_leader), raw(current), rebuilding,
          forced,       seed};
}

Epochs Epochs::from_format(const EpochsRecord& record) {
  return {ClusterId{record.cluster},
          Epoch{record.accepted},
          ServerId{record.accepted_leader},
          Epoch{record.current},
          record.rebuilding,
          record.forced,
          record.seed};
}

std::optional<EpochsFile> load_epochs(Disk& disk) {
  const auto reader = BlockReader::open(disk, kEpochsFileName, FileKind::epochs);
  if (!reader) {
    return std::nullopt;
  }
  const auto head = reader->header<EpochsHeader>();
  if (Epoch{head.epochs.accepted} > kLastEpoch) {
    throw reader->damage(0, "its epoch is impossible");
  }
  return EpochsFile{{head.owner, head.standalone},
                    Epochs::from_format(head.epochs),
                    reader->version(),
                    head.refilling};
}

void save_epochs(Disk& disk, const EpochsFile& contents) {
  Bytes head = encode(EpochsHeader{contents.owner.id,
                                   contents.owner.standalone,
                                   contents.epochs.to_format(),
                                   {},
                                   contents.resyncing});
  if (!contents.resyncing) {
    head.pop_back();
  }
  write_atomically(disk, kEpochsFileName,
                   header_block(FileKind::epochs, head, contents.feature_level));
}

}  // namespace covey::storage
