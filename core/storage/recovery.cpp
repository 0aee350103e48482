#include "core/storage/recovery.hpp"

#include <algorithm>
#include <utility>

#include "core/storage/log_reader.hpp"
#include "core/storage/set_aside.hpp"
#include "core/storage/snapshot.hpp"

namespace covey::storage {
namespace {

// Reads the files that a server starts from, and writes nothing. Its steps throw DamageError.
class DirectoryLoader {
 public:
  DirectoryLoader(const Directories& directories, ReplayTarget& replay, const Logger& logger)
      : directories_(directories), replay_(replay), logger_(logger) {}

  LoadResult run(EmptyLog empty_log) && {
    load_small_files();
    result_.directory_id =
        check_identity(directories_, result_.epochs, result_.watermarks, empty_log);
    std::vector<SegmentId> segments = list_segments(directories_.log);
    result_.last_sequence = segments.empty() ? 0 : segments.back().sequence;
    if (result_.watermarks) {
      const std::uint64_t marked = result_.watermarks->log.segment.id.sequence;
      marked_end_ = marked >= result_.last_sequence ? &result_.watermarks->log : nullptr;
      result_.last_sequence = std::max(result_.last_sequence, marked);
    }
    note_damage([&] {
      replay_snapshot();
      replay_log(spans_to_replay(std::move(segments)));
      check_end();
      check_epochs();
      result_.committed =
          result_.watermarks ? std::min(result_.watermarks->committed, result_.last) : Zxid{};
    });
    return std::move(result_);
  }

  LoadResult run_for_salvage() && {
    note_damage([this] {
      replay_snapshot();
      replay_log(spans_after(segments_with_entries(), snapshot_));
    });
    return std::move(result_);
  }

 private:
  template <typename Steps>
  void note_damage(const Steps& steps) {
    try {
      steps();
    } catch (const DamageError& damage) {
      result_.damage = damage.what();
    }
  }

  void load_small_files() {
    try {
      result_.watermarks = load_watermarks(directories_.data);
    } catch (const DamageError& damage) {
      logger_.warning("{}; starting from the other files", damage.what());
    }
    try {
      result_.epochs = load_epochs(directories_.data);
      if (!result_.epochs) {
        epochs_problem_ = text("{}/{} is missing", directories_.data.location(), kEpochsFileName);
      }
    } catch (const DamageError& damage) {
      epochs_problem_ = damage.what();
      epochs_are_unreadable_ = true;
    }
    if (!result_.watermarks) {
      return;
    }
    const Epochs& marked = result_.watermarks->epochs.epochs;
    if (result_.epochs && is_older(result_.epochs->epochs, marked)) {
      epochs_problem_ = text("{}/{} is an older copy, or another cluster's",
                             directories_.data.location(), kEpochsFileName);
    }
    if (!epochs_problem_.empty()) {
      result_.epochs = result_.watermarks->epochs;
    }
  }

  static bool is_older(const Epochs& saved, const Epochs& marked) {
    return saved.accepted < marked.accepted ||
           (!saved.rebuilding && saved.current < marked.current) ||
           (marked.current != Epoch{} && saved.cluster != marked.cluster);
  }

  // The watermarks' copy of the epochs may lack the last accepted epoch. It is good enough only for
  // a standalone server, which accepts no other server's epochs.
  void check_epochs() {
    if (!result_.epochs) {
      if (epochs_are_unreadable_ || result_.last != Zxid{}) {
        throw DamageError(epochs_problem_);
      }
      return;
    }
    Epochs& epochs = result_.epochs->epochs;
    if (epochs_problem_.empty() && epochs.accepted < epoch_of(result_.last)) {
      epochs_problem_ =
          text("{}/{} is older than the log", directories_.data.location(), kEpochsFileName);
    }
    if (epochs_problem_.empty()) {
      return;
    }
    const bool is_unused = epochs == Epochs{} && result_.last == Zxid{};
    if (!is_unused && (!result_.epochs->owner.standalone || epochs.current == Epoch{})) {
      throw DamageError(epochs_problem_);
    }
    logger_.warning("{}; writing that file again, which loses no data", epochs_problem_);
    epochs.current = epochs.accepted = std::max(epochs.accepted, epoch_of(result_.last));
    result_.epochs_need_saving = true;
  }

  void replay_snapshot() {
    for (auto snapshots = list_snapshots(directories_.data); !snapshots.empty();
         snapshots.pop_back()) {
      try {
        replay_parts(snapshots.back());
        result_.last = snapshot_ = snapshots.back();
        return;
      } catch (const DamageError& damage) {
        logger_.warning("{}; trying an older snapshot", damage.what());
        result_.damaged_snapshots.push_back(snapshots.back());
      }
    }
    replay_.start_from(Zxid{});
  }

  void replay_parts(Zxid snapshot) {
    replay_.start_from(snapshot);
    for (SnapshotCursor cursor{snapshot};;) {
      const auto part = read_snapshot(directories_.data, cursor);
      if (!part || !replay_.snapshot_part(part->bytes)) {
        throw DamageError(directories_.data, snapshot_name(snapshot), cursor.offset,
                          "it does not hold a valid state");
      }
      if (part->bytes.empty()) {
        return;
      }
      cursor = part->next;
    }
  }

  [[nodiscard]] std::vector<SegmentId> segments_with_entries() const {
    std::vector<SegmentId> segments = list_segments(directories_.log);
    std::erase_if(segments, [this](const SegmentId& segment) {
      try {
        return !SegmentReader(directories_.log, {segment}).next();
      } catch (const DamageError&) {
        return true;
      }
    });
    return segments;
  }

  [[nodiscard]] bool is_marked_segment_there() const {
    try {
      return read_segment_header(directories_.log, marked_end_->segment.id) == marked_end_->segment;
    } catch (const DamageError&) {
      return false;
    }
  }

  // Whether the segment that the watermarks name is gone or empty, and held nothing that the
  // snapshot lacks.
  [[nodiscard]] bool can_do_without_marked_segment() const {
    const auto file = directories_.log.open(marked_end_->segment.id.name());
    const std::size_t header_bytes =
        header_block(FileKind::segment, encode(marked_end_->segment)).size();
    return (!file || file->size() <= header_bytes) &&
           marked_end_->synced <= std::max(snapshot_, marked_end_->segment.id.base);
  }

  std::vector<SegmentSpan> spans_to_replay(std::vector<SegmentId> segments) {
    const Epochs epochs = result_.epochs ? result_.epochs->epochs : Epochs{};
    const bool is_seed = epochs.seed != 0 && !epochs.rebuilding;
    if (is_seed && snapshot_ == Zxid{}) {
      throw DamageError(text("{} has no intact snapshot", directories_.data.location()));
    }
    const bool is_new = segments.empty() && marked_end_ == nullptr &&
                        ((result_.epochs && result_.epochs->is_unfinished()) ||
                         (epochs.current == Epoch{} && (snapshot_ != Zxid{}) == is_seed));
    if (marked_end_ != nullptr && !is_marked_segment_there()) {
      // The lost segment held nothing of value, but it may have truncated earlier segments. An
      // empty stand-in truncates them in the same way.
      const SegmentId& lost = marked_end_->segment.id;
      if (can_do_without_marked_segment()) {
        result_.lost_segment = lost;
        std::erase_if(segments, [&](const auto& one) { return one.sequence == lost.sequence; });
        segments.push_back({lost.sequence, marked_end_->synced});
      } else {
        is_end_lost_ = true;
      }
    }
    std::vector<SegmentSpan> spans = spans_after(segments, snapshot_);
    if (spans.empty() && !is_new) {
      throw DamageError(
          text("{} lacks the log that follows zxid {:#x}, where the newest intact snapshot "
               "ends",
               directories_.log.location(), raw(snapshot_)));
    }
    if (result_.lost_segment) {
      logger_.warning("{}/{} is missing or damaged, but no data is lost",
                      directories_.log.location(), result_.lost_segment->name());
      spans.pop_back();
    }
    return spans;
  }

  // The log may end before the snapshot's zxid, because a snapshot can be ahead of this server's
  // own syncs.
  void replay_log(const std::vector<SegmentSpan>& spans) {
    for (const SegmentSpan& span : spans) {
      SegmentReader reader(directories_.log, span);
      try {
        replay_segment(reader, span);
      } catch (const DamageError& damage) {
        if (reader.last() >= snapshot_) {
          throw;
        }
        // The snapshot covers the damaged records. That is enough if the log continues where the
        // snapshot ends.
        if (reader.skip_to(snapshot_)) {
          replay_segment(reader, span);
        } else if (span.end || marked_end_ == nullptr || marked_end_->synced > snapshot_) {
          throw;
        }
        logger_.warning("{}; a snapshot covers the damaged records, so no data is lost",
                        damage.what());
      }
    }
  }

  void replay_segment(SegmentReader& reader, const SegmentSpan& span) {
    std::uint64_t covered_padding = reader.padding_bytes();
    while (auto entry = reader.next()) {
      if (entry->last() <= snapshot_) {
        covered_padding = reader.padding_bytes();
        continue;
      }
      if (entry->previous() != result_.last) {
        throw reader.blocks().damage(reader.offset(), "it does not continue the snapshot");
      }
      const Zxid last = entry->last();
      replay_.entry(std::move(*entry));
      result_.last = last;
    }
    result_.padding_bytes += reader.padding_bytes() - covered_padding;
    if (span.end) {
      return;
    }
    const bool is_torn = reader.check_tail();
    if (marked_end_ != nullptr && !is_end_lost_ && reader.last() < marked_end_->synced) {
      throw reader.blocks().damage(reader.offset(),
                                   text("it ends at zxid {:#x}, but had been synced up to {:#x}",
                                        raw(reader.last()), raw(marked_end_->synced)));
    }
    if (!is_torn || is_end_lost_) {
      return;
    }
    if (!result_.watermarks && reader.blocks().header<SegmentHeader>().owner.directory != 0) {
      throw reader.blocks().damage(
          reader.offset(), "its last record is incomplete, and the watermarks are lost too");
    }
    logger_.warning("dropped an unfinished write at byte {} of {}/{}", reader.offset(),
                    directories_.log.location(), span.segment.name());
  }

  void check_end() const {
    if (is_end_lost_) {
      throw DamageError(text("{}/{} is missing or replaced. It held the log up to zxid {:#x}",
                             directories_.log.location(), marked_end_->segment.id.name(),
                             raw(marked_end_->synced)));
    }
  }

  const Directories& directories_;
  ReplayTarget& replay_;
  const Logger& logger_;
  LoadResult result_;
  Zxid snapshot_{};
  // `marked_end_` is where the watermarks say that the log ends. It is null if a later segment
  // exists.
  const LogEnd* marked_end_ = nullptr;
  bool is_end_lost_ = false;
  std::string epochs_problem_;
  bool epochs_are_unreadable_ = false;
};

void remove_drafts(Disk& disk) {
  for (const std::string& name : disk.list()) {
    const bool is_ours = name.starts_with("log.") || name.starts_with("snapshot.") ||
                         name.starts_with(kEpochsFileName) || name.starts_with(kWatermarksFileName);
    if (is_ours && name.ends_with(kDraftSuffix)) {
      disk.remove(name);
    }
  }
}

}  // namespace

LoadResult load_directories(const Directories& directories, ReplayTarget& replay,
                            const Logger& logger, EmptyLog empty_log) {
  return DirectoryLoader(directories, replay, logger).run(empty_log);
}

LoadResult load_for_salvage(const Directories& directories, ReplayTarget& replay) {
  const Logger silent;
  return DirectoryLoader(directories, replay, silent).run_for_salvage();
}

void prepare_for_writing(const Directories& directories, const LoadResult& loaded) {
  // After a process is killed, its renames and records can be visible without being on disk yet.
  for (Disk* disk : directories.each()) {
    remove_drafts(*disk);
    disk->sync();
  }
  if (loaded.lost_segment) {
    set_aside(directories.log, loaded.lost_segment->name());
  }
  if (const std::vector<SegmentId> segments = list_segments(directories.log); !segments.empty()) {
    directories.log.open(segments.back().name())->sync();
  }
  for (const Zxid zxid : loaded.damaged_snapshots) {
    // A damaged snapshot must be neither sent nor counted.
    set_aside(directories.data, snapshot_name(zxid));
  }
}

}  // namespace covey::storage
