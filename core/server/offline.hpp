#pragma once

// Work on the data directories of a server that is not running.

#include <memory>
#include <optional>

#include "core/base/entropy.hpp"
#include "core/base/logger.hpp"
#include "core/storage/recovery.hpp"
#include "core/tree/state.hpp"

namespace covey::server {

struct StoredState {
  storage::LoadResult findings;
  // With the whole log applied: a log cannot show that its last entries were committed, and they
  // usually were. After damage it is the intact prefix.
  std::unique_ptr<tree::State> state;
  Zxid known_committed{};
  bool is_from_files_set_aside = false;
};

// Changes nothing. Throws storage::WrongDirectory.
StoredState examine_stored(const storage::Directories& directories, const Logger& logger);
// The same, but throws storage::Damage too.
StoredState read_stored(storage::Disk& data_disk, storage::Disk& log_disk, const Logger& logger);
// The same as examine_stored(), with the latest state that any of the files give, even those that
// are set aside.
StoredState salvage_stored(const storage::Directories& directories, const Logger& logger);

// Their ephemeral nodes go with them. Equal states stay equal.
void end_sessions(tree::State& state);
// Then the members come from zoo.cfg, as they do in an empty cluster.
void clear_members(tree::State& state, Zxid zxid);

// What the clients of a cluster that is being replaced may still believe.
enum class OldClients : std::uint8_t { may_hold_locks, are_gone };
// Ends all sessions at this zxid. Unless their clients are gone, tree::kLostSessions replaces them.
void replace_sessions(tree::State& state, Zxid zxid, WallTime time, OldClients clients);

// Returns its size.
std::uint64_t write_snapshot(storage::Disk& disk, tree::State& state);

// An epoch above `known`, and above any that a cluster can have reached by now with less than an
// election a second. So no zxid or token that it has issued is issued again.
Epoch next_safe_epoch(Epoch known, WallTime now);

// Writes the state into an empty directory, without its list of members. Members that are given
// equal states found a new cluster together, in an epoch above `floor`. Clients that have used the
// cluster `origin` accept the new one.
void write_seed_snapshot(storage::Disk& disk, tree::State& state, Epoch floor,
                         ClusterId origin = {});

struct ForcedRecoveryOptions {
  storage::DirectoryOwner owner;
  WallTime now;
  Entropy entropy;
  OldClients clients = OldClients::may_hold_locks;
};

// Makes what this member has stored the cluster's history, without its sessions or its list of
// members. It can then be elected by any majority of the voters in zoo.cfg, even of empty ones.
void force_recovery(const storage::Directories& directories, StoredState stored,
                    const ForcedRecoveryOptions& options);

}  // namespace covey::server
