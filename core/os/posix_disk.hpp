#pragma once

#include <memory>
#include <string>

#include "core/storage/disk.hpp"

namespace covey::os {

// A real directory, locked against every other user of this function until the Disk is destroyed.
// If it is missing, it is made with its first file. What it creates only its owner can read. Throws
// StorageError.
std::unique_ptr<storage::Disk> open_disk(const std::string& directory);
// The same, but null if that is the directory which is open already.
std::unique_ptr<storage::Disk> open_other_disk(const std::string& directory,
                                               const storage::Disk& open);
// An existing directory that no server is using, nor can start in meanwhile. Its files are opened
// only for reading.
std::unique_ptr<storage::Disk> open_disk_to_read(const std::string& directory);
// An existing directory that is not ours, such as the one where a backup lies. It is not locked,
// and only the files that we create in it can be written.
std::unique_ptr<storage::Disk> open_shared_disk(const std::string& directory);

}  // namespace covey::os
