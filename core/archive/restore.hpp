#pragma once

#include "core/archive/backup.hpp"
#include "core/archive/offline.hpp"

namespace covey::archive {

// Makes `target` a data directory with the backup's tree, without its sessions and ephemeral nodes.
// Servers restored from the same backup bootstrap a new cluster together. Its zxids are above any
// that the old cluster can have issued by `now`. On StorageError, `target` is left as it was.
void restore(Backup& backup, storage::Disk& target, WallTime now, OldClients clients);

}  // namespace covey::archive
