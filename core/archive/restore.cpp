#include "core/archive/restore.hpp"

#include <algorithm>

#include "core/base/text.hpp"

namespace covey::archive {
namespace {

// A directory that is the root of a volume has lost+found.
bool is_harmless(const std::string& entry) {
  return entry == "myid" || entry == "lost+found";
}

}  // namespace

void restore(Backup& backup, storage::Disk& target, WallTime now, OldClients clients) {
  if (!std::ranges::all_of(target.list(), is_harmless)) {
    throw storage::StorageError(text("{} is not empty", target.location()));
  }
  tree::State& state = *backup.state;
  replace_sessions(state, successor(state.applied()), WallTime{}, clients);
  // A machine that has just been rebuilt may not have set its clock yet.
  const Epoch floor =
      next_safe_epoch(epoch_of(backup.label.zxid), std::max(now, backup.label.taken));
  try {
    write_seed_snapshot(target, state, floor, state.cluster().origin_or(backup.label.cluster));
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
