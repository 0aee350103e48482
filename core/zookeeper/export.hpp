#pragma once

#include "core/storage/disk.hpp"
#include "core/storage/epochs.hpp"
#include "core/tree/state.hpp"

namespace covey::zookeeper {

// Writes the state into an empty version-2 folder. ZooKeeper 3.5 or later can start from it,
// standalone or in an ensemble. The state must have no sessions. Returns the snapshot's zxid.
// Throws storage::StorageError.
Zxid write_zookeeper(const tree::State& state, const storage::Epochs& epochs, storage::Disk& disk);

}  // namespace covey::zookeeper
