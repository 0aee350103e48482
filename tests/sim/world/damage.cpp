#include "tests/sim/world/damage.hpp"

#include <algorithm>

#include "core/base/ids.hpp"

namespace covey::sim {

std::string_view name_of(FileDamage damage) {
  constexpr std::array<std::string_view, kFileDamages.size()> kNames{
      "a flipped bit", "a zeroed sector", "a cut", "emptying", "deletion", "an older copy"};
  return kNames.at(raw(damage));
}

std::size_t used_bytes(BytesView file) {
  return file.find_last_not_of('\0') + 1;
}

void apply_damage(FileDamage damage, FakeDisk::Image& image, const std::string& name,
                  std::size_t offset, const FakeDisk::Image& older) {
  Bytes& file = image.at(name);
  const std::size_t sector = offset - (offset % FakeDisk::kSectorBytes);
  const std::size_t sector_bytes = std::min(FakeDisk::kSectorBytes, file.size() - sector);
  switch (damage) {
    case FileDamage::flipped_bit:
      file.at(offset) =
          static_cast<char>(static_cast<unsigned char>(file[offset]) ^ (1U << (offset % 8)));
      break;
    case FileDamage::zeroed_sector: file.replace(sector, sector_bytes, sector_bytes, '\0'); break;
    case FileDamage::truncated: file.resize(offset); break;
    case FileDamage::emptied: file.clear(); break;
    case FileDamage::deleted: image.erase(name); break;
    case FileDamage::older_copy:
      if (older.contains(name)) {
        file = older.at(name);
      } else {
        image.erase(name);
      }
  }
}

}  // namespace covey::sim
