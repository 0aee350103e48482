#include "core/storage/epochs.hpp"

#include "core/storage/block.hpp"

namespace covey::storage {
namespace {

// The header of the file.
struct EpochsHead {
  ServerId owner;
  bool standalone;
  EpochsRecord epochs;
  wire::MayEnd unless_refilling;
  bool refilling;
};

}  // namespace

EpochsRecord Epochs::to_format() const {
  return {raw(cluster), raw(accepted), raw(promised_to), raw(current), rebuilding, forced, seed};
}

Epochs Epochs::from_format(const EpochsRecord& record) {
  return {ClusterId{record.cluster},
          Epoch{record.accepted},
          ServerId{record.promised_to},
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
  const auto head = reader->head<EpochsHead>();
  if (Epoch{head.epochs.accepted} > kLastEpoch) {
    throw reader->damage(0, "its epoch is impossible");
  }
  return EpochsFile{{head.owner, head.standalone},
                    Epochs::from_format(head.epochs),
                    reader->version(),
                    head.refilling};
}

void save_epochs(Disk& disk, const EpochsFile& contents) {
  Bytes head = wire::encode(EpochsHead{contents.owner.id,
                                       contents.owner.standalone,
                                       contents.epochs.to_format(),
                                       {},
                                       contents.refilling});
  if (!contents.refilling) {
    head.pop_back();
  }
  write_whole(disk, kEpochsFileName, head_block(FileKind::epochs, head, contents.feature_level));
}

}  // namespace covey::storage
