#include "core/storage/epochs.hpp"

#include "core/storage/block.hpp"

namespace covey::storage {

std::optional<EpochsFile> load_epochs(Disk& disk) {
  const auto reader = BlockReader::open(disk, kEpochsFileName, FileKind::epochs);
  return reader ? std::optional(reader->head<EpochsFile>()) : std::nullopt;
}

void save_epochs(Disk& disk, const EpochsFile& contents) {
  write_whole(disk, kEpochsFileName, head_block(FileKind::epochs, wire::encode(contents)));
}

}  // namespace covey::storage
