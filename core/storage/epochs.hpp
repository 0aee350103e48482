#pragma once

// The `epochs` file. It holds ZooKeeper's acceptedEpoch and currentEpoch, and says whose data the
// directory holds.

#include <optional>

#include "core/base/feature_level.hpp"
#include "core/base/ids.hpp"
#include "core/storage/disk.hpp"

namespace covey::storage {

// Clients treat a zxid as a signed number, so no cluster can have reached a later epoch.
inline constexpr Epoch kLastEpoch{0x7FFF'FFFF};
// A backup or import from a later epoch is refused, so that the new cluster has epochs left to use.
inline constexpr Epoch kLastSeedEpoch{0x7FFF'0000};

// The encoding of Epochs, in files and between peers. This declaration never changes.
struct EpochsRecord {
  std::uint64_t cluster;
  std::uint32_t accepted;
  std::uint32_t accepted_leader;
  std::uint32_t current;
  bool rebuilding;
  bool forced;
  std::uint64_t seed;
};

// A server's persistent Zab state. It is saved as one record, so its fields never disagree.
struct Epochs {
  ClusterId cluster{};
  Epoch accepted{};  // The server follows no leader of an earlier epoch.
  // The server helps only this leader to establish `accepted`.
  ServerId accepted_leader = kNoServer;
  Epoch current{};  // `current` is the latest epoch whose initial history the server has stored.
  // The server has lost or discarded its history, and waits for a leader to synchronise it.
  bool rebuilding = false;
  // An operator has chosen this server's history for the ensemble, with `covey recover` or by
  // adding members to a standalone server. Servers without a history may then vote for it. If
  // `rebuilding` is set too, the chosen history has not been written out yet.
  bool forced = false;
  // The seed identifies the backup or import that the cluster began with. Zero means an empty tree.
  std::uint64_t seed = 0;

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
  // `id` is kNoServer in a restored or imported directory that no server has started from.
  ServerId id;
  bool standalone;

  bool operator==(const DirectoryOwner&) const = default;
};

struct EpochsFile {
  DirectoryOwner owner;
  Epochs epochs;
  // The highest feature level that any file in the directory may need. It is stored as this file's
  // format version, so an older release refuses the directory before it meets an unknown record.
  std::uint32_t feature_level = kFirstFeatureLevel;
  // The server is rebuilding, and its snapshots and log already come from the leader.
  bool resyncing = false;

  // Whether the snapshots and log were found to be wrong, and have not been set aside yet.
  [[nodiscard]] bool is_invalidated() const {
    return epochs.rebuilding && !epochs.forced && !resyncing;
  }
  // Whether a restore, import or forced recovery was interrupted in this directory.
  [[nodiscard]] bool is_unfinished() const { return epochs.rebuilding && epochs.forced; }

  bool operator==(const EpochsFile&) const = default;
};

inline constexpr const char* kEpochsFileName = "epochs";

std::optional<EpochsFile> load_epochs(Disk& disk);
void save_epochs(Disk& disk, const EpochsFile& contents);

}  // namespace covey::storage
