#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/base/ids.hpp"
#include "core/storage/block.hpp"
#include "core/storage/retention.hpp"

namespace covey::storage {

// Verifies snapshots, newest first, until `wanted` of them are intact. Call this before purge(),
// which would otherwise count the damaged ones.
std::vector<DamageError> set_damaged_snapshots_aside(Disk& disk, std::size_t wanted);

// Removes all but the newest `kept` snapshots, and the segments that only older snapshots need. The
// log after `pinned` is kept too. Returns the zxid after which the log is kept for these two
// reasons, or zero if there were too few snapshots to remove anything.
//
// The history that `retention` wants is kept as well, and what it forgets is removed in any case.
Zxid purge(const Directories& directories, std::size_t kept,
           std::optional<Zxid> pinned = std::nullopt, const Retention& retention = {});

}  // namespace covey::storage
