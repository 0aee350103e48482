#pragma once

#include <string>

#include "core/archive/backup.hpp"

namespace covey::cli {

// Reads and verifies a whole backup, with a progress bar.
archive::Backup read_backup_file(const std::string& file);

}  // namespace covey::cli
