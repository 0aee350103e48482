#pragma once

// Loads a server's directories at start: the newest intact snapshot, and then the log. README.md in
// this folder says what happens on each kind of damage.

#include <optional>
#include <string>
#include <vector>

#include "core/base/logger.hpp"
#include "core/storage/disk.hpp"
#include "core/storage/identity.hpp"
#include "core/storage/log_entry.hpp"

namespace covey::storage {

// Receives what the directories hold: a snapshot, and then the entries after it.
class ReplayTarget {
 public:
  virtual ~ReplayTarget() = default;

  // Discards all that was received so far. Zero means the initial state, which has no parts.
  virtual void start_from(Zxid snapshot) = 0;
  // The last part is empty. Returns false if the parts do not form a valid state.
  virtual bool snapshot_part(BytesView part) = 0;
  // May throw DamageError.
  virtual void entry(LogEntry entry) = 0;
};

// What a stopped server's directories hold.
struct LoadResult {
  // `epochs` is empty if no server has used the directories. If the `epochs` file is lost, this is
  // the copy in the watermarks.
  std::optional<EpochsFile> epochs;
  std::optional<Watermarks> watermarks;
  std::uint64_t directory_id = 0;  // Zero means that the directory has no id yet.
  // `last_sequence` is the highest sequence number that any segment has had.
  std::uint64_t last_sequence = 0;

  Zxid last{};       // The replay reached this zxid.
  Zxid committed{};  // The watermarks show that the log is committed up to this zxid.
  std::uint64_t padding_bytes = 0;  // The log after the snapshot has this much between records.
  // If this message is not empty, synced data is lost, and only a prefix was replayed.
  std::string damage;

  // The remaining fields record damage that lost no data.
  std::vector<Zxid> damaged_snapshots;
  std::optional<SegmentId> lost_segment;
  bool epochs_need_saving = false;
};

// Replays the newest intact snapshot and the log after it, without any torn tail. Writes nothing.
// Throws WrongDirectory, or StorageError if a later release wrote the files.
LoadResult load_directories(const Directories& directories, ReplayTarget& replay,
                            const Logger& logger, EmptyLog empty_log = EmptyLog::wrong_directory);

// Is like load_directories(), but ignores whose the files are and how far they once reached. A
// segment without entries does not truncate earlier segments.
LoadResult load_for_salvage(const Directories& directories, ReplayTarget& replay);

// Call this before the first write to directories that have lost no data. It syncs what was read,
// removes drafts, and sets harmlessly damaged files aside.
void prepare_for_writing(const Directories& directories, const LoadResult& loaded);

}  // namespace covey::storage
