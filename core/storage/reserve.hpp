#pragma once

// The reserve is a file that only takes up space. A server that starts on a full disk removes it.
// The server then has room for a snapshot, after which it can purge the log.

#include <cstdint>

#include "core/storage/disk.hpp"

namespace covey::storage {

inline constexpr const char* kReserveFileName = "reserve";

// Grows the reserve to `bytes`, but leaves at least as much space free. Returns the reserve's size.
std::uint64_t keep_reserve(Disk& disk, std::uint64_t bytes);
void release_reserve(Disk& disk);
[[nodiscard]] std::uint64_t reserve_size(Disk& disk);

}  // namespace covey::storage
