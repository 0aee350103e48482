#pragma once

#include "core/base/logger.hpp"
#include "core/storage/disk.hpp"
#include "core/storage/entry.hpp"
#include "core/storage/epochs.hpp"

namespace covey::storage {

// Is given what the disks hold: a snapshot, and then the entries after it.
class Replay {
 public:
  virtual ~Replay() = default;

  // Forget everything so far. Zero means the initial state, which has no parts.
  virtual void start_from(Zxid snapshot) = 0;
  // The last part is empty. Return false if the parts make no sense.
  virtual bool snapshot_part(BytesView part) = 0;
  virtual void entry(Entry entry) = 0;
};

// Replays the newest whole snapshot and the log after it, and makes sure that all of it is durable.
// A torn tail is dropped. After any other damage a member of an ensemble sets its files aside and
// comes back empty, marked as rebuilding; a standalone server gets Damage. Throws StorageError if
// the directory is ZooKeeper's, or another member's.
Epochs recover(Disk& data_disk, Disk& log_disk, const Owner& owner, Replay& replay,
               const Logger& logger);

// Replays the same and changes nothing. Returns nothing for a directory without epochs, and
// throws Damage.
std::optional<EpochsFile> replay_unchanged(Disk& data_disk, Disk& log_disk, Replay& replay,
                                           const Logger& logger);

// Keeps every snapshot and segment for the operator, under names that the server ignores.
void set_history_aside(Disk& data_disk, Disk& log_disk);

}  // namespace covey::storage
