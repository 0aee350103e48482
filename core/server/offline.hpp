#pragma once

// Work on the data directories of a server that is not running.

#include <memory>
#include <optional>

#include "core/base/entropy.hpp"
#include "core/base/logger.hpp"
#include "core/storage/epochs.hpp"
#include "core/tree/state.hpp"

namespace covey::server {

struct Stored {
  std::optional<storage::EpochsFile> file;  // Nothing if no server has used the directory.
  // With the whole log applied: a log cannot show that its last entries were committed, and they
  // usually were.
  std::unique_ptr<tree::State> state;
  Zxid known_committed{};
};

// Changes nothing. Throws storage::Damage.
Stored read_stored(storage::Disk& data_disk, storage::Disk& log_disk, const Logger& logger);

// Their ephemeral nodes go with them. Equal states stay equal.
void end_sessions(tree::State& state);

// An epoch above `known`, and above any that a cluster can have reached by now with less than an
// election a second. So no zxid or token that it has issued is issued again.
Epoch epoch_beyond(Epoch known, WallTime now);

// Writes the state into an empty directory, without its list of members. Members that are given
// equal states found a new cluster together, in an epoch above `floor`.
void plant_seed(storage::Disk& disk, tree::State& state, Epoch floor);

// Makes what this member has stored the cluster's history, without its sessions or its list of
// members. It can then be elected by any majority of the voters in zoo.cfg, even of empty ones.
void force_recovery(storage::Disk& data_disk, storage::Disk& log_disk, const storage::Owner& owner,
                    Stored stored, WallTime now, const Entropy& entropy);

}  // namespace covey::server
