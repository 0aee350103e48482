#include "core/storage/reserve.hpp"

#include <algorithm>

namespace covey::storage {

std::uint64_t keep_reserve(Disk& disk, std::uint64_t bytes) {
  auto file = disk.open(kReserveFileName);
  const std::uint64_t size = file ? file->size() : 0;
  const std::uint64_t affordable = std::min(bytes, (size + disk.free_bytes()) / 2);
  if (affordable <= size) {
    return size;
  }
  try {
    file = file ? std::move(file) : disk.create(kReserveFileName);
    file->allocate(affordable);
    return affordable;
  } catch (const DiskFull&) {
    release_reserve(disk);  // The failed allocation may have taken all the remaining space.
    return 0;
  }
}

void release_reserve(Disk& disk) {
  if (disk.open(kReserveFileName)) {
    disk.remove(kReserveFileName);
    disk.sync();  // Some file systems free the space only after a sync.
  }
}

std::uint64_t reserve_size(Disk& disk) {
  const auto file = disk.open(kReserveFileName);
  return file ? file->size() : 0;
}

}  // namespace covey::storage
