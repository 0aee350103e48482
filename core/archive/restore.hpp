#pragma once

#include "core/archive/backup.hpp"
#include "core/server/offline.hpp"

namespace covey::archive {

// Makes `target` a data directory with the backup's tree, less its sessions and their ephemerals.
// Directories that are made from one backup found a new cluster together, whose zxids are above any
// that the old one has issued by `now`. Throws StorageError, and then leaves `target` as it was.
void restore(Backup& backup, storage::Disk& target, WallTime now, server::OldClients clients);

}  // namespace covey::archive
