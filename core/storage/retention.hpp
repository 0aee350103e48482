#pragma once

// The history that clients read is the log, and the snapshots within it. These functions say how
// much of it to keep, and how much there is.

#include <cstdint>
#include <optional>
#include <vector>

#include "core/base/ids.hpp"
#include "core/base/time.hpp"
#include "core/storage/disk.hpp"

namespace covey::storage {

struct Retention {
  // The history may take this much, and at most a quarter of the space that it could grow into.
  std::uint64_t bytes = 0;
  WallTime since{};  // Earlier transactions are not wanted.
  Zxid start{};      // Nor are those up to this one.
  Zxid forgotten{};  // Those up to this one must go.
  Zxid base{};       // The log has no gap after this zxid.
};

// Returns the snapshot from which the wanted history fits, or zero for the whole log. Returns
// nothing if no history is to be kept.
std::optional<Zxid> first_retained(const Directories& directories, const Retention& retention);
// Returns the oldest snapshot that needs no file with a forgotten transaction, or zero if the files
// have none. Also returns zero if every snapshot needs such a file.
Zxid first_after_forgotten(const Directories& directories, Zxid forgotten);

// What a server's files hold of the history.
struct StoredHistory {
  Zxid base{};                   // The log is complete after this zxid.
  std::optional<WallTime> time;  // That of the first transaction after `base`.
  std::vector<Zxid> snapshots;   // The oldest is first.
  std::uint64_t bytes = 0;
  Zxid oldest{};  // No segment has an earlier base, and no snapshot an earlier zxid.
};

// Installing a snapshot leaves a gap in the log. This may read whole segments to find one, and
// returns zero if there is none.
Zxid end_of_last_gap(const Directories& directories);
// The log must have no gap after `base`.
StoredHistory find_stored_history(const Directories& directories, Zxid base);

}  // namespace covey::storage
