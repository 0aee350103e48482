#pragma once

// What the commands that fill a new data directory have in common.

#include <filesystem>
#include <memory>

#include "core/cli/support/command.hpp"
#include "core/storage/disk.hpp"

namespace covey::cli {

// Throws a Failure unless the directory is missing, or holds no more than myid.
void require_empty_directory(const std::filesystem::path& directory);

// Declares --clients-gone, for the commands that end all of a cluster's sessions.
Argument clients_gone_flag(bool& given);

// Opens a directory that must be empty. Root continues as the directory's owner.
std::unique_ptr<storage::Disk> open_target(const std::filesystem::path& directory);

}  // namespace covey::cli
