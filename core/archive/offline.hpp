#pragma once

// Reads and rewrites the directories of a stopped server, for restore, import, export and recover.

#include <memory>

#include "core/base/entropy.hpp"
#include "core/base/logger.hpp"
#include "core/storage/recovery.hpp"
#include "core/tree/snapshot_format.hpp"
#include "core/tree/state.hpp"

namespace covey::archive {

struct StoredState {
  storage::LoadResult findings;
  // The whole log is applied to this state. A log cannot show that its last entries were committed,
  // but they usually were. If the log is damaged, only its intact prefix is applied.
  std::unique_ptr<tree::State> state;
  Zxid known_committed{};
  bool is_from_files_set_aside = false;
};

// Reads the directories, and changes nothing. Throws storage::WrongDirectory.
StoredState examine_stored(const storage::Directories& directories, const Logger& logger);
// Is like examine_stored(), but also throws storage::DamageError.
StoredState read_stored(storage::Disk& data_disk, storage::Disk& log_disk, const Logger& logger);
// Is like examine_stored(), but returns the latest state that any of the files give, even those
// that are set aside.
StoredState salvage_stored(const storage::Directories& directories, const Logger& logger);

// Ends all sessions, and so removes their ephemeral nodes. Equal states stay equal.
void end_sessions(tree::State& state);

// Whether the clients of the cluster that is being replaced may still believe that they hold locks.
enum class OldClients : std::uint8_t { may_hold_locks, are_gone };
// Ends all sessions in one transaction, which begins with any encoded `changes`. Unless the old
// clients are gone, the session tree::kLostSessions replaces theirs.
void replace_sessions(tree::State& state, Zxid zxid, WallTime time, OldClients clients,
                      Bytes changes = {});

// Returns an epoch above `known`, and above any that a cluster with less than one election a second
// can have reached by `now`. No zxid or fencing token of the old cluster is then issued again.
Epoch next_safe_epoch(Epoch known, WallTime now);

// Writes the state into an empty directory, without its list of members. Servers that are given
// equal states bootstrap a new cluster together, in an epoch above `floor`. Clients that have used
// the cluster `origin` accept the new one.
void write_seed_snapshot(storage::Disk& disk, tree::State& state, Epoch floor,
                         ClusterId origin = {}, std::size_t part_bytes = tree::kSnapshotPartBytes);

struct ForcedRecoveryOptions {
  storage::DirectoryOwner owner;
  WallTime now;
  Entropy entropy;
  OldClients clients = OldClients::may_hold_locks;
  std::size_t snapshot_part_bytes = tree::kSnapshotPartBytes;
};

// Makes this member's stored state the cluster's history, without its sessions or its list of
// members. Any majority of the voters in zoo.cfg can then elect this member, even if they are
// empty.
void force_recovery(const storage::Directories& directories, StoredState stored,
                    const ForcedRecoveryOptions& options);

}  // namespace covey::archive
