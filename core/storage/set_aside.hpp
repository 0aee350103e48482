#pragma once

// Files that a server cannot use are kept for the operator, under names that the server ignores.

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/ids.hpp"
#include "core/storage/disk.hpp"

namespace covey::storage {

// Renames NAME to NAME.damaged or, if that exists, to NAME.2.damaged and so on.
void set_aside(Disk& disk, const std::string& name);
// Sets every snapshot and segment aside, durably. It keeps the snapshot at the zxid `kept`, and the
// segments that follow that zxid.
void set_history_aside(const Directories& directories, std::optional<Zxid> kept = std::nullopt);

[[nodiscard]] bool is_set_aside(std::string_view name);
[[nodiscard]] bool has_files_set_aside(const Directories& directories);

// Returns a read-only view in which the files that were set aside have their original names. If
// several had the same name, the view shows the last. `with_current` shows the other files too.
std::unique_ptr<Disk> view_of_files_set_aside(Disk& disk, bool with_current);

}  // namespace covey::storage
