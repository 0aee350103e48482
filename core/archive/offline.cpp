#include "core/archive/offline.hpp"

#include <algorithm>
#include <utility>

#include "core/server/replication/state_replay.hpp"
#include "core/storage/block.hpp"
#include "core/storage/log_writer.hpp"
#include "core/storage/set_aside.hpp"
#include "core/tree/snapshot.hpp"

namespace covey::archive {
namespace {

using server::Options;
using server::StateReplay;

constexpr std::int64_t kSecondsAtStartOf2026 = 1'767'225'600;

template <typename Examine>
StoredState replay_all(const Examine& examine) {
  const Options options;
  StateReplay replay(options);
  StoredState stored{examine(replay)};
  try {
    replay.apply_through(stored.findings.committed);
    stored.known_committed = replay.result().state->applied();
    replay.apply_through(replay.result().history.last());
  } catch (const storage::DamageError& damage) {
    stored.findings.damage = damage.what();
  }
  stored.state = std::move(replay.result().state);
  return stored;
}

}  // namespace

StoredState examine_stored(const storage::Directories& directories, const Logger& logger) {
  return replay_all(
      [&](StateReplay& replay) { return load_directories(directories, replay, logger); });
}

StoredState read_stored(storage::Disk& data_disk, storage::Disk& log_disk, const Logger& logger) {
  StoredState stored = examine_stored({data_disk, log_disk}, logger);
  if (!stored.findings.damage.empty()) {
    throw storage::DamageError(stored.findings.damage);
  }
  return stored;
}

StoredState salvage_stored(const storage::Directories& directories, const Logger& logger) {
  StoredState best = replay_all([&](StateReplay& replay) {
    return load_directories(directories, replay, logger, storage::EmptyLog::damage);
  });
  const auto consider = [&best](const storage::Directories& remains, bool are_set_aside) {
    StoredState other =
        replay_all([&](StateReplay& replay) { return load_for_salvage(remains, replay); });
    if (other.state->applied() > best.state->applied()) {
      best.state = std::move(other.state);
      best.known_committed = other.known_committed;
      best.is_from_files_set_aside = are_set_aside;
    }
  };
  if (!best.findings.damage.empty()) {
    consider(directories, /*are_set_aside=*/false);
  }
  if (storage::has_files_set_aside(directories)) {
    for (const bool with_current : {false, true}) {
      const auto data = storage::view_of_files_set_aside(directories.data, with_current);
      const auto log = storage::view_of_files_set_aside(directories.log, with_current);
      consider({*data, *log}, /*are_set_aside=*/true);
    }
  }
  return best;
}

void replace_sessions(tree::State& state, Zxid zxid, WallTime time, OldClients clients,
                      Bytes changes) {
  const bool are_gone = clients == OldClients::are_gone;
  tree::OpenSession lost{.session = tree::kLostSessions};
  state.sessions().for_each([&](SessionId id, const tree::Session& session) {
    lost.timeout_ms = std::max(lost.timeout_ms, session.info.timeout_ms);
    if (id != tree::kLostSessions || are_gone) {
      Writer(changes).write(tree::Change{tree::CloseSession{id}});
    }
  });
  state.apply({zxid, time, are_gone ? tree::InternalTxn{} : tree::TxnHeader{lost}, changes});
}

void end_sessions(tree::State& state) {
  replace_sessions(state, successor(state.applied()), WallTime{}, OldClients::are_gone);
}

Epoch next_safe_epoch(Epoch known, WallTime now) {
  const std::int64_t seconds = (raw(now) / 1000) - kSecondsAtStartOf2026;
  return static_cast<Epoch>(std::max<std::int64_t>(raw(known) + 1, seconds));
}

void write_seed_snapshot(storage::Disk& disk, tree::State& state, Epoch floor, ClusterId origin,
                         std::size_t part_bytes) {
  server::clear_members(state, successor(state.applied()));
  state.begin_history(origin);
  const storage::DirectoryOwner nobody{kNoServer, /*standalone=*/false};
  const storage::Epochs unfinished{.rebuilding = true, .forced = true};
  storage::save_epochs(disk, {nobody, unfinished, kNewestFeatureLevel});
  server::write_snapshot(disk, state, part_bytes);
  const storage::Epochs epochs{.accepted = std::max(floor, epoch_of(state.applied())),
                               .seed = tree::fingerprint(state) | 1U};
  storage::save_epochs(disk, {nobody, epochs, kNewestFeatureLevel});
}

// The snapshot begins an epoch that no log reaches, so every other server is sent the snapshot. The
// feature level is raised, because only the newest level records where the history was cut.
void force_recovery(const storage::Directories& directories, StoredState stored,
                    const ForcedRecoveryOptions& options) {
  const storage::LoadResult& found = stored.findings;
  tree::State& state = *stored.state;
  storage::EpochsFile file{options.owner, found.epochs ? found.epochs->epochs : storage::Epochs{},
                           kNewestFeatureLevel};
  storage::Epochs& epochs = file.epochs;
  if (epochs.cluster == ClusterId{}) {
    epochs.cluster = ClusterId{options.entropy() | 1U};
  }
  epochs.accepted =
      next_safe_epoch(std::max(epochs.accepted, epoch_of(state.applied())), options.now);
  epochs.accepted_leader = options.owner.id;
  epochs.forced = epochs.rebuilding = true;
  storage::save_epochs(directories.data, file);

  if (!state.cluster().is_recorded()) {
    state.begin_history(ClusterId{});
  }
  replace_sessions(state, make_zxid(epochs.accepted, 0), options.now, options.clients,
                   server::change_that_clears_members(state));
  server::write_snapshot(directories.data, state, options.snapshot_part_bytes);
  const std::uint64_t directory =
      found.directory_id != 0 ? found.directory_id : options.entropy() | 1U;
  const storage::LogWriter log(directories.log, state.applied(),
                               {Options{}.segment_bytes,
                                options.entropy(),
                                {directory, options.owner.id, epochs.cluster},
                                found.last_sequence});
  if (!found.damage.empty()) {
    // The new snapshot holds all that is worth keeping. A later start must not fall back on the
    // older files.
    storage::set_history_aside(directories, state.applied());
  }

  epochs.current = epochs.accepted;
  epochs.rebuilding = false;
  epochs.forced = !options.owner.standalone;
  storage::save_epochs(directories.data, file);
  storage::WatermarksWriter(directories.data)
      .write({file, log.end(), state.applied(), storage::log_location_of(directories)});
}

}  // namespace covey::archive
