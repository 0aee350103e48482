#pragma once

// Who may use the files that a server creates.

#include <filesystem>

namespace covey::os {

// A server's files are private to its user, unless the operator has set `directory` up for a group:
// it is set-group-id, and both its mode and the umask let the group write. That is how a container
// keeps its volume when its user id changes.
bool is_shared_with_group(const std::filesystem::path& directory);

}  // namespace covey::os
