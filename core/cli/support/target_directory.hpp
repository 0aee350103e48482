#pragma once

// What the commands that fill a new data directory have in common.

#include <filesystem>
#include <memory>

#include "core/cli/support/command.hpp"
#include "core/storage/disk.hpp"

namespace covey::cli {

// Throws a Failure unless the directory is missing, or holds no more than myid.
void require_empty_directory(const std::filesystem::path& directory);

// The flag of the commands that end a cluster's sessions.
Argument clients_gone_flag(bool& given);

// A directory that has room, as its owner.
std::unique_ptr<storage::Disk> open_target(const std::filesystem::path& directory);

}  // namespace covey::cli
