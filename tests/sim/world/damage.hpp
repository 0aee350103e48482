#pragma once

// The kinds of damage that can be done to one file of a stopped server.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "tests/sim/fake_disk.hpp"

namespace covey::sim {

enum class FileDamage : std::uint8_t {
  flipped_bit,
  zeroed_sector,
  truncated,
  emptied,
  deleted,
  older_copy
};

inline constexpr std::array kFileDamages{FileDamage::flipped_bit, FileDamage::zeroed_sector,
                                         FileDamage::truncated,   FileDamage::emptied,
                                         FileDamage::deleted,     FileDamage::older_copy};

std::string_view name_of(FileDamage damage);

// The offset just past the last byte that is not zero.
std::size_t used_bytes(BytesView file);

// `offset` must lie inside the file. For older_copy, a file that `older` lacks is deleted.
void apply_damage(FileDamage damage, FakeDisk::Image& image, const std::string& name,
                  std::size_t offset, const FakeDisk::Image& older);

}  // namespace covey::sim
