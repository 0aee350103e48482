#pragma once

// A file that only takes up room. A start on a full disk removes it, and so has room for the
// snapshot that lets it purge the log.

#include <cstdint>

#include "core/storage/disk.hpp"

namespace covey::storage {

inline constexpr const char* kReserveFileName = "reserve";

// Makes it this large, but leaves at least as much free. Returns its size.
std::uint64_t keep_reserve(Disk& disk, std::uint64_t bytes);
void release_reserve(Disk& disk);
[[nodiscard]] std::uint64_t reserve_size(Disk& disk);

}  // namespace covey::storage
