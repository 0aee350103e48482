#pragma once

#include <cstddef>

#include "core/base/ids.hpp"
#include "core/storage/disk.hpp"

namespace covey::storage {

// Removes all but the newest `kept` snapshots, and the segments that only older ones need.
// Returns the zxid after which the log is still whole, or zero if it removed nothing.
Zxid purge(Disk& data_disk, Disk& log_disk, std::size_t kept);

}  // namespace covey::storage
