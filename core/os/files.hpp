#pragma once

// The standard streams, and files other than a server's data. For those, see posix_disk.hpp.

#include <cstddef>
#include <cstdio>
#include <optional>
#include <string>

#include "core/base/bytes.hpp"

namespace covey::os {

// Opens /dev/null in place of each closed standard stream. Otherwise a socket or a data file would
// get the stream's number, and with it the program's output. Using such a stream still fails.
void reserve_standard_streams();
bool is_terminal(std::FILE* stream);

// These stop reading once they have more than `limit` bytes. On failure they return nothing and set
// errno.
std::optional<Bytes> read_file(const std::string& path, std::size_t limit);
std::optional<Bytes> read_standard_input(std::size_t limit);

// Writes and syncs a new file that only its owner can read. It never replaces a file. On failure
// it returns false and sets errno.
bool create_private_file(const std::string& path, BytesView content);

// Returns the path of a new private directory. Throws std::system_error.
std::string make_temporary_directory();

// If this process is root, it takes the user and group of the directory's owner, so that the owner
// can use the files that it creates. For a missing directory, the nearest ancestor counts.
void act_as_owner_of(const std::string& directory);

}  // namespace covey::os
