#pragma once

#include "core/zookeeper/database.hpp"
#include "core/zookeeper/file_input.hpp"

namespace covey::zookeeper {

// Marks a snapshot as Covey's export. ZooKeeper writes -1 as every snapshot's database id, and
// never reads it.
inline constexpr FileHeader kExportHeader{kSnapshotHeader.magic, kSnapshotHeader.version,
                                          0x434F564559};  // "COVEY"

// Loads the snapshot into an empty database. Returns the latest zxid that appears in the snapshot.
// The database is consistent only once the log has been replayed that far. Throws
// storage::DamageError.
Zxid read_snapshot(FileInput& input, Database& database);

}  // namespace covey::zookeeper
