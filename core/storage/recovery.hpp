#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/base/logger.hpp"
#include "core/storage/disk.hpp"
#include "core/storage/identity.hpp"
#include "core/storage/log_entry.hpp"

namespace covey::storage {

// Is given what the disks hold: a snapshot, and then the entries after it.
class ReplayTarget {
 public:
  virtual ~ReplayTarget() = default;

  // Forget everything so far. Zero means the initial state, which has no parts.
  virtual void start_from(Zxid snapshot) = 0;
  // The last part is empty. Return false if the parts make no sense.
  virtual bool snapshot_part(BytesView part) = 0;
  // May throw Damage.
  virtual void entry(LogEntry entry) = 0;
};

// What a stopped server's directories hold.
struct LoadResult {
  // Nothing if no server has used them. If the file is lost, this is the watermarks' copy.
  std::optional<EpochsFile> epochs;
  std::optional<Watermarks> watermarks;
  std::uint64_t directory_id = 0;   // Zero if there is none yet.
  std::uint64_t last_sequence = 0;  // Of any segment that there has been.

  Zxid last{};       // The replay reached this zxid,
  Zxid committed{};  // and the watermarks show this much of it to be committed.
  // Unless this is empty, something that was synced is lost, and the replay got only a prefix.
  std::string damage;

  // Damage that hides no loss.
  std::vector<Zxid> damaged_snapshots;
  std::optional<SegmentId> lost_segment;
  bool epochs_need_saving = false;
};

// Replays the newest whole snapshot and the log after it, without a torn tail, and changes nothing.
// Throws WrongDirectory, and StorageError for a later release's files.
LoadResult load_directories(const Directories& directories, ReplayTarget& replay,
                            const Logger& logger, EmptyLog empty_log = EmptyLog::wrong_directory);

// Replays the same without regard to whose the files are, or how far they once reached. Segments
// without entries cut nothing off.
LoadResult load_for_salvage(const Directories& directories, ReplayTarget& replay);

// Before the first write to directories without damage: makes what was read durable, and puts
// drafts and harmless damage out of the way.
void prepare_for_writing(const Directories& directories, const LoadResult& findings);

}  // namespace covey::storage
