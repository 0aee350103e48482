#pragma once

#include "core/zookeeper/database.hpp"
#include "core/zookeeper/file_input.hpp"

namespace covey::zookeeper {

// ZooKeeper writes -1 as every snapshot's database, and never reads it.
inline constexpr FileHeader kExportHeader{kSnapshotHeader.magic, kSnapshotHeader.version,
                                          0x434F564559};  // "COVEY"

// Fills an empty database. Returns the latest zxid of which the snapshot shows a trace: it is not
// a state that ever was until the log has been replayed at least that far. Throws storage::Damage.
Zxid read_snapshot(FileInput& input, Database& database);

}  // namespace covey::zookeeper
