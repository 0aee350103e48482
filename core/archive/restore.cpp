#include "core/archive/restore.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/server/offline.hpp"

namespace covey::archive {
namespace {

// A directory that is a volume of its own has lost+found.
bool is_harmless(const std::string& entry) {
  return entry == "myid" || entry == "lost+found";
}

}  // namespace

void restore(Backup& backup, storage::Disk& target, WallTime now) {
  if (!std::ranges::all_of(target.list(), is_harmless)) {
    throw storage::StorageError(text("{} is not empty", target.location()));
  }
  server::end_sessions(*backup.state);
  // A machine that has just been rebuilt may not have set its clock yet.
  const Epoch floor =
      server::epoch_beyond(epoch_of(backup.label.zxid), std::max(now, backup.label.taken));
  try {
    server::plant_seed(target, *backup.state, floor);
  } catch (const storage::StorageError&) {
    for (const std::string& entry : target.list()) {
      if (!is_harmless(entry)) {
        target.remove(entry);
      }
    }
    throw;
  }
}

}  // namespace covey::archive
