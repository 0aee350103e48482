#pragma once

#include <memory>
#include <string>

#include "core/storage/disk.hpp"

namespace covey::runtime {

// A real directory, made if it is missing, and locked against every other user of this function
// until the Disk is destroyed. What it creates only its owner can read. Throws StorageError.
std::unique_ptr<storage::Disk> open_disk(const std::string& directory);

}  // namespace covey::runtime
