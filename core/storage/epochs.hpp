#pragma once

#include <optional>

#include "core/base/feature_level.hpp"
#include "core/base/ids.hpp"
#include "core/storage/disk.hpp"

namespace covey::storage {

// Clients take a zxid for a signed number, so no cluster can have got any further.
inline constexpr Epoch kLastEpoch{0x7FFF'FFFF};

// How Epochs are encoded, in files and between peers. This declaration never changes.
struct EpochsRecord {
  std::uint64_t cluster;
  std::uint32_t accepted;
  std::uint32_t accepted_leader;
  std::uint32_t current;
  bool rebuilding;
  bool forced;
  std::uint64_t seed;
};

// What a member has promised. It is saved as one record, so its parts never disagree.
struct Epochs {
  ClusterId cluster{};
  Epoch accepted{};                      // It follows no leader of an earlier epoch,
  ServerId accepted_leader = kNoServer;  // and helps only this one to establish that epoch.
  Epoch current{};  // The latest epoch whose leader's starting history it has stored.
  bool rebuilding = false;
  // An operator has chosen its history for the ensemble, by `covey recover` or by adding members
  // to a single server. So members that have no history may back it.
  // With `rebuilding`, that choice has not been written out yet.
  bool forced = false;
  std::uint64_t seed = 0;  // Names the state that the cluster began with; zero for an empty tree.

  void start_rebuilding() {
    current = Epoch{};
    rebuilding = true;
    forced = false;
  }

  bool operator==(const Epochs&) const = default;

  using Format = EpochsRecord;
  [[nodiscard]] Format to_format() const;
  static Epochs from_format(const Format& record);
};

// Whose data a directory holds.
struct DirectoryOwner {
  ServerId id;  // None for a seed that no server has started from.
  bool standalone;

  bool operator==(const DirectoryOwner&) const = default;
};

struct EpochsFile {
  DirectoryOwner owner;
  Epochs epochs;
  // The highest that any file here may need. It is the file's format version, so an older release
  // refuses the directory before it meets a record that it does not know.
  std::uint32_t feature_level = kFirstFeatureLevel;
  // It is rebuilding, and its snapshots and log are already the leader's.
  bool resyncing = false;

  // Its snapshots and log were found to be wrong, and have not been set aside yet.
  [[nodiscard]] bool is_invalidated() const {
    return epochs.rebuilding && !epochs.forced && !resyncing;
  }
  // A command was stopped while it was writing a new history here.
  [[nodiscard]] bool is_unfinished() const { return epochs.rebuilding && epochs.forced; }

  bool operator==(const EpochsFile&) const = default;
};

inline constexpr const char* kEpochsFileName = "epochs";

std::optional<EpochsFile> load_epochs(Disk& disk);
void save_epochs(Disk& disk, const EpochsFile& contents);

}  // namespace covey::storage
