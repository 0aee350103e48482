#pragma once

#include "core/storage/disk.hpp"
#include "core/storage/epochs.hpp"
#include "core/tree/state.hpp"

namespace covey::zookeeper {

// Fills an empty version-2 folder, from which ZooKeeper 3.5 or later starts, alone or as a member.
// The state must have no sessions left. Returns the snapshot's zxid. Throws storage::StorageError.
Zxid write_zookeeper(const tree::State& state, const storage::Epochs& epochs, storage::Disk& disk);

}  // namespace covey::zookeeper
