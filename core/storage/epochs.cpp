#include "core/storage/epochs.hpp"

#include "core/storage/block.hpp"

namespace covey::storage {
namespace {

// This declaration is the format of the `epochs` file.
struct EpochsHeader {
  ServerId owner;
  bool standalone;
  EpochsRecord epochs;
  MayEnd unless_resyncing;
  bool resyncing;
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
  const auto header = reader->header<EpochsHeader>();
  if (Epoch{header.epochs.accepted} > kLastEpoch) {
    throw reader->damage(0, "its epoch is impossible");
  }
  return EpochsFile{{header.owner, header.standalone},
                    Epochs::from_format(header.epochs),
                    reader->version(),
                    header.resyncing};
}

void save_epochs(Disk& disk, const EpochsFile& contents) {
  Bytes header = encode(EpochsHeader{contents.owner.id,
                                     contents.owner.standalone,
                                     contents.epochs.to_format(),
                                     {},
                                     contents.resyncing});
  if (!contents.resyncing) {
    header.pop_back();
  }
  write_atomically(disk, kEpochsFileName,
                   header_block(FileKind::epochs, header, contents.feature_level));
}

}  // namespace covey::storage
