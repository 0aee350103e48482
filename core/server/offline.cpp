#include "core/server/offline.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/server/recovery.hpp"
#include "core/storage/log_writer.hpp"
#include "core/storage/snapshot.hpp"
#include "core/tree/image.hpp"
#include "core/wire/ensemble.hpp"

namespace covey::server {
namespace {

constexpr std::int64_t kSecondsAtStartOf2026 = 1'767'225'600;

void apply(tree::State& state, Zxid zxid, WallTime time, BytesView changes) {
  tree::Listener nobody;
  state.apply({zxid, time, tree::Housekeeping{}, changes}, nobody, /*wanted=*/false);
}

// Then the members come from zoo.cfg, as they do in an empty cluster.
void forget_members(tree::State& state, Zxid zxid) {
  const tree::Node& members = *state.tree().find(wire::kEnsemblePath);
  apply(state, zxid, members.attributes().mtime,
        members.data_length() > 0 ? wire::encode(tree::Change{tree::SetEnsemble{}}) : Bytes{});
}

void write_snapshot(storage::Disk& disk, tree::State& state) {
  storage::SnapshotWriter file(disk, state.applied(), "own");
  tree::ImageWriter image(state, Options{}.snapshot_slice_bytes);
  while (const auto part = image.next_part()) {
    file.add(*part);
  }
  file.finish();
}

}  // namespace

Stored read_stored(storage::Disk& data_disk, storage::Disk& log_disk, const Logger& logger) {
  const Options options;
  StateReplay replay(options);
  const auto file = storage::replay_unchanged(data_disk, log_disk, replay, logger);
  const Zxid known_committed = replay.result().state->applied();
  replay.apply_through(replay.result().history.last());
  return {file, std::move(replay.result().state), known_committed};
}

void end_sessions(tree::State& state) {
  Bytes changes;
  for (const auto& [id, session] : state.sessions()) {
    wire::Writer(changes).write(tree::Change{tree::EndSession{id}});
  }
  apply(state, successor(state.applied()), WallTime{}, changes);
}

Epoch epoch_beyond(Epoch known, WallTime now) {
  const std::int64_t seconds = (raw(now) / 1000) - kSecondsAtStartOf2026;
  return static_cast<Epoch>(std::max<std::int64_t>(raw(known) + 1, seconds));
}

void plant_seed(storage::Disk& disk, tree::State& state, Epoch floor) {
  forget_members(state, successor(state.applied()));
  const storage::Owner nobody{kNoServer, /*standalone=*/false};
  storage::save_epochs(disk, {nobody, {.rebuilding = true, .forced = true}});  // Unfinished.
  write_snapshot(disk, state);
  storage::save_epochs(disk, {nobody,
                              {.accepted = std::max(floor, epoch_of(state.applied())),
                               .seed = tree::fingerprint(state) | 1U}});
}

// The snapshot begins an epoch that no log reaches, so every other member is sent all of it.
void force_recovery(storage::Disk& data_disk, storage::Disk& log_disk, const storage::Owner& owner,
                    Stored stored, WallTime now, const Entropy& entropy) {
  storage::Epochs epochs = stored.file ? stored.file->epochs : storage::Epochs{};
  if (epochs.cluster == ClusterId{}) {
    epochs.cluster = ClusterId{entropy() | 1U};
  }
  epochs.accepted = epoch_beyond(epochs.accepted, now);
  epochs.promised_to = owner.id;
  epochs.forced = epochs.rebuilding = true;
  storage::save_epochs(data_disk, {owner, epochs});

  tree::State& state = *stored.state;
  end_sessions(state);
  forget_members(state, make_zxid(epochs.accepted, 0));
  write_snapshot(data_disk, state);
  const storage::LogWriter log(log_disk, state.applied(), Options{}.segment_bytes, entropy());

  epochs.current = epochs.accepted;
  epochs.rebuilding = false;
  storage::save_epochs(data_disk, {owner, epochs});
}

}  // namespace covey::server
