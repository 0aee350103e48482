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

class Recovery {
 public:
  Recovery(Disk& data_disk, Disk& log_disk, const Owner& owner, Replay& replay,
           const Logger& logger)
      : data_disk_(data_disk),
        log_disk_(log_disk),
        owner_(owner),
        replay_(replay),
        logger_(logger) {}

  Epochs run() {
    tidy(data_disk_);
    if (&log_disk_ != &data_disk_) {
      tidy(log_disk_);
    }
    try {
      replay_all();
    } catch (const Damage& damage) {
      if (owner_.standalone) {
        throw;
      }
      logger_.error("{}. This server's files are set aside; it will be rebuilt from the leader",
                    damage.what());
      start_rebuilding();
    }
    return epochs_;
  }

 private:
  void replay_all() {
    const auto saved = load_epochs(data_disk_);
    if (saved) {
      check_owner(saved->owner);
      epochs_ = saved->epochs;
    }
    std::vector<Zxid> damaged;
    const Zxid snapshot = replay_snapshot(damaged);
    const Zxid last = replay_log(snapshot);
    if (!saved && last != Zxid{}) {
      throw Damage(text("{}/{} is missing", data_disk_.location(), kEpochsFileName));
    }
    for (const Zxid zxid : damaged) {
      set_aside(data_disk_, snapshot_name(zxid));  // So that it is neither sent nor counted.
    }
  }

  void check_owner(const Owner& saved) const {
    if (describe(saved) != describe(owner_)) {
      throw StorageError(
          text("{} belongs to {}, but the configuration describes {}; restore myid "
               "and the server.N lines, or use an empty directory",
               data_disk_.location(), describe(saved), describe(owner_)));
    }
  }

  Zxid replay_snapshot(std::vector<Zxid>& damaged) {
    for (auto snapshots = list_snapshots(data_disk_); !snapshots.empty(); snapshots.pop_back()) {
      try {
        replay_parts(snapshots.back());
        return snapshots.back();
      } catch (const Damage& damage) {
        logger_.warning("{}; trying an older snapshot", damage.what());
        damaged.push_back(snapshots.back());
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
  Zxid replay_log(Zxid snapshot) {
    const std::vector<SegmentId> segments = list_segments(log_disk_);
    const std::vector<Span> spans = spans_after(segments, snapshot);
    const bool is_new = segments.empty() && snapshot == Zxid{} && epochs_.current == Epoch{};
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
      if (!span.end) {
        finish_tail(reader, span);
      }
    }
    return last;
  }

  void finish_tail(SegmentReader& reader, const Span& span) const {
    if (reader.check_tail()) {
      logger_.warning("dropped an unfinished write at byte {} of {}/{}", reader.offset(),
                      log_disk_.location(), span.segment.name());
    }
    // After a kill we can read records that were never synced, and are about to vouch for them.
    reader.blocks().file().sync();
  }

  // The mark comes first: from then on, nothing that this server has lost is missed.
  void start_rebuilding() {
    epochs_.current = Epoch{};
    epochs_.rebuilding = true;
    save_epochs(data_disk_, {owner_, epochs_});
    for (const Zxid snapshot : list_snapshots(data_disk_)) {
      set_aside(data_disk_, snapshot_name(snapshot));
    }
    data_disk_.sync();
    for (const SegmentId& segment : list_segments(log_disk_)) {
      set_aside(log_disk_, segment.name());
    }
    log_disk_.sync();
    replay_.start_from(Zxid{});
  }

  Disk& data_disk_;
  Disk& log_disk_;
  const Owner& owner_;
  Replay& replay_;
  const Logger& logger_;
  Epochs epochs_;
};

}  // namespace

Epochs recover(Disk& data_disk, Disk& log_disk, const Owner& owner, Replay& replay,
               const Logger& logger) {
  return Recovery(data_disk, log_disk, owner, replay, logger).run();
}

}  // namespace covey::storage
