// Fuzzes a snapshot's parts, as a server starts from them or as they are backed up and restored.

#include <optional>

#include "core/archive/backup.hpp"
#include "core/archive/offline.hpp"
#include "core/storage/log_writer.hpp"
#include "core/storage/snapshot.hpp"
#include "core/tree/snapshot.hpp"
#include "tests/fuzz/scripted_client.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/sim/fake_disk.hpp"

namespace covey::fuzz {
namespace {

// The first piece is a Plan, and the rest are the parts.
struct Plan {
  bool as_backup;
  archive::BackupLabel label;
  std::uint16_t damaged_at;
  BytesView damage;  // These bytes overwrite part of the finished backup.
};

constexpr const char* kBackupName = "backup";

// Writes the files of a standalone server that has only this snapshot.
void write_standalone_snapshot(storage::Disk& disk, Zxid zxid, const std::vector<Bytes>& parts) {
  storage::SnapshotWriter snapshot(disk, zxid, "planted");
  for (const Bytes& part : parts) {
    snapshot.add(part);
  }
  snapshot.finish();
  const storage::LogWriter log(disk, zxid, {.segment_bytes = kMiB, .seed = 1});
  const Epoch epoch = epoch_of(zxid);
  storage::save_epochs(disk, {{ServerId{1}, /*standalone=*/true},
                              {.cluster = ClusterId{1}, .accepted = epoch, .current = epoch}});
}

std::vector<Bytes> seeds() {
  Bytes parts;
  const auto state = state_after_script();
  for (tree::SnapshotEncoder writer(*state, /*part_bytes=*/1);
       const auto part = writer.next_part();) {
    parts += piece(0, *part);
  }
  const archive::BackupLabel label{.zxid = state->applied()};
  return {piece(0, encode(Plan{false, label})) + parts,
          piece(0, encode(Plan{true, label})) + parts};
}

bool start(storage::Disk& disk) {
  std::optional<Server> server;
  try {
    server.emplace(disk, options_of());
  } catch (const storage::StorageError&) {
    return false;
  }
  exercise(*server);
  return true;
}

bool restore(storage::Disk& disk, const Plan& plan) {
  Bytes whole;
  Bytes damaged;
  archive::Backup backup;
  try {
    archive::BackupSource source(disk, plan.label);
    for (Bytes next; !(next = source.next()).empty();) {
      whole += next;
    }
    damaged = whole;
    damaged.replace(plan.damaged_at % (whole.size() + 1), plan.damage.size(), plan.damage);
    disk.create(kBackupName)->write(0, damaged);
    backup = archive::read_backup(disk, kBackupName);
  } catch (const storage::StorageError&) {
    return false;
  }
  expect(damaged == whole, "a damaged backup is refused");
  archive::end_sessions(*backup.state);
  expect(backup.state->tree().ephemeral_count() == 0, "no ephemeral node outlives a restore");
  serve(*backup.state);
  return true;
}

bool run(Pieces pieces) {
  const auto plan = Reader(pieces.front().bytes).read<Plan>();
  std::vector<Bytes> parts;
  for (const Piece& part : pieces.subspan(1)) {
    parts.emplace_back(part.bytes);
  }
  sim::FakeDisk disk;
  write_standalone_snapshot(disk, plan.label.zxid, parts);
  return plan.as_backup ? restore(disk, plan) : start(disk);
}

}  // namespace

const Target kSnapshot{"snapshot", seeds, run};

}  // namespace covey::fuzz
