#include "core/storage/recovery.hpp"

#include <algorithm>
#include <utility>

#include "core/storage/log_reader.hpp"
#include "core/storage/snapshot.hpp"

namespace covey::storage {
namespace {

std::string describe(const Owner& owner) {
  return owner.standalone ? "a standalone server" : text("server {} of an ensemble", raw(owner.id));
}

// A command was stopped while it was writing a new history here.
bool is_unfinished(const Epochs& epochs) {
  return epochs.forced && epochs.rebuilding;
}

void tidy(Disk& disk) {
  const std::vector<std::string> names = disk.list();
  if (std::ranges::find(names, "version-2") != names.end()) {
    throw StorageError(
        text("{} holds ZooKeeper's files (version-2), and Covey will not start empty "
             "beside them; convert them into a new directory with `covey import`",
             disk.location()));
  }
  for (const std::string& name : names) {
    const bool ours = name.starts_with("log.") || name.starts_with("snapshot.") ||
                      name.starts_with(kEpochsFileName);
    if (ours && name.ends_with(kDraftSuffix)) {
      disk.remove(name);
    }
  }
  // After a kill we can see renames that are not on the disk yet.
  disk.sync();
}

// Reads what a restart goes by, and writes nothing.
class Reading {
 public:
  Reading(Disk& data_disk, Disk& log_disk, Replay& replay, const Logger& logger)
      : data_disk_(data_disk), log_disk_(log_disk), replay_(replay), logger_(logger) {}

  void run(const std::optional<EpochsFile>& saved) {
    const Zxid snapshot = replay_snapshot();
    const Zxid last = replay_log(snapshot, saved ? saved->epochs : Epochs{});
    if (!saved && last != Zxid{}) {
      throw Damage(text("{}/{} is missing", data_disk_.location(), kEpochsFileName));
    }
  }

  [[nodiscard]] const std::vector<Zxid>& damaged_snapshots() const { return damaged_; }

 private:
  Zxid replay_snapshot() {
    for (auto snapshots = list_snapshots(data_disk_); !snapshots.empty(); snapshots.pop_back()) {
      try {
        replay_parts(snapshots.back());
        return snapshots.back();
      } catch (const Damage& damage) {
        logger_.warning("{}; trying an older snapshot", damage.what());
        damaged_.push_back(snapshots.back());
      }
    }
    replay_.start_from(Zxid{});
    return Zxid{};
  }

  void replay_parts(Zxid snapshot) {
    replay_.start_from(snapshot);
    for (SnapshotCursor cursor{snapshot};;) {
      const auto part = read_snapshot(data_disk_, cursor);
      if (!part || !replay_.snapshot_part(part->bytes)) {
        throw Damage(data_disk_, snapshot_name(snapshot), cursor.offset, "it is not a whole state");
      }
      if (part->bytes.empty()) {
        return;
      }
      cursor = part->next;
    }
  }

  // The log may end before the snapshot, which can be ahead of this server's own syncs.
  Zxid replay_log(Zxid snapshot, const Epochs& epochs) {
    const std::vector<SegmentId> segments = list_segments(log_disk_);
    const std::vector<Span> spans = spans_after(segments, snapshot);
    const bool is_seed = epochs.seed != 0 && !epochs.rebuilding;
    const bool is_new =
        segments.empty() &&
        (is_unfinished(epochs) || (epochs.current == Epoch{} && (snapshot != Zxid{}) == is_seed));
    if (is_seed && snapshot == Zxid{}) {
      throw Damage(text("{} has no whole snapshot", data_disk_.location()));
    }
    if (spans.empty() && !is_new) {
      throw Damage(
          text("{} lacks the log that follows zxid {:#x}, where the newest whole snapshot "
               "ends",
               log_disk_.location(), raw(snapshot)));
    }
    Zxid last = snapshot;
    for (const Span& span : spans) {
      SegmentReader reader(log_disk_, span);
      while (auto entry = reader.next()) {
        if (entry->last() <= snapshot) {
          continue;
        }
        if (entry->previous() != last) {
          throw reader.blocks().damage(reader.offset(), "it does not continue the snapshot");
        }
        last = entry->last();
        replay_.entry(std::move(*entry));
      }
      if (!span.end && reader.check_tail()) {
        logger_.warning("dropped an unfinished write at byte {} of {}/{}", reader.offset(),
                        log_disk_.location(), span.segment.name());
      }
    }
    return last;
  }

  Disk& data_disk_;
  Disk& log_disk_;
  Replay& replay_;
  const Logger& logger_;
  std::vector<Zxid> damaged_;
};

// After a kill we can read records that were never synced, and are about to vouch for them.
void sync_newest_segment(Disk& disk) {
  if (const std::vector<SegmentId> segments = list_segments(disk); !segments.empty()) {
    disk.open(segments.back().name())->sync();
  }
}

// Makes sure that the directory is this member's to start from, and takes a seed that is nobody's.
void claim(Disk& data_disk, Disk& log_disk, const Owner& owner, const EpochsFile& saved) {
  if (is_unfinished(saved.epochs)) {
    throw StorageError(
        saved.owner.id == kNoServer
            ? text("a restore or import into {} was interrupted; empty it, apart from myid, and "
                   "run that again",
                   data_disk.location())
            : text("`covey recover` was interrupted in {}; run it again", data_disk.location()));
  }
  if (saved.owner.id == kNoServer) {
    if (!list_segments(log_disk).empty()) {
      throw StorageError(text("{} holds a log from before {} was restored or imported; empty it",
                              log_disk.location(), data_disk.location()));
    }
    save_epochs(data_disk, {owner, saved.epochs});
  } else if (describe(saved.owner) != describe(owner)) {
    throw StorageError(
        text("{} belongs to {}, but the configuration describes {}; restore myid "
             "and the server.N lines, or use an empty directory",
             data_disk.location(), describe(saved.owner), describe(owner)));
  }
}

}  // namespace

Epochs recover(Disk& data_disk, Disk& log_disk, const Owner& owner, Replay& replay,
               const Logger& logger) {
  tidy(data_disk);
  if (&log_disk != &data_disk) {
    tidy(log_disk);
  }
  Epochs epochs;
  try {
    const auto saved = load_epochs(data_disk);
    if (saved) {
      claim(data_disk, log_disk, owner, *saved);
      epochs = saved->epochs;
    }
    Reading reading(data_disk, log_disk, replay, logger);
    reading.run(saved);
    sync_newest_segment(log_disk);
    for (const Zxid zxid : reading.damaged_snapshots()) {
      set_aside(data_disk, snapshot_name(zxid));  // So that it is neither sent nor counted.
    }
  } catch (const Damage& damage) {
    if (owner.standalone) {
      throw;
    }
    logger.error("{}. This server's files are set aside; it will be rebuilt from the leader",
                 damage.what());
    // The mark comes first: from then on, nothing that this server has lost is missed.
    epochs.start_rebuilding();
    save_epochs(data_disk, {owner, epochs});
    set_history_aside(data_disk, log_disk);
    replay.start_from(Zxid{});
  }
  return epochs;
}

std::optional<EpochsFile> replay_unchanged(Disk& data_disk, Disk& log_disk, Replay& replay,
                                           const Logger& logger) {
  const auto saved = load_epochs(data_disk);
  Reading(data_disk, log_disk, replay, logger).run(saved);
  return saved;
}

void set_history_aside(Disk& data_disk, Disk& log_disk) {
  for (const Zxid snapshot : list_snapshots(data_disk)) {
    set_aside(data_disk, snapshot_name(snapshot));
  }
  data_disk.sync();
  for (const SegmentId& segment : list_segments(log_disk)) {
    set_aside(log_disk, segment.name());
  }
  log_disk.sync();
}

}  // namespace covey::storage
