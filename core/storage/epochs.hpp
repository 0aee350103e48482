#pragma once

#include <optional>

#include "core/base/ids.hpp"
#include "core/storage/disk.hpp"

namespace covey::storage {

// What a member has promised. It is saved as one record, so its parts never disagree.
struct Epochs {
  ClusterId cluster{};
  Epoch accepted{};                  // It follows no leader of an earlier epoch,
  ServerId promised_to = kNoServer;  // and helps only this one to establish that epoch.
  Epoch current{};  // The latest epoch whose leader's starting history it has stored.
  bool rebuilding = false;
  // Its history was chosen by an operator, so members that have lost theirs may back it.
  // With `rebuilding`, that choice has not been written out yet.
  bool forced = false;
  std::uint64_t seed = 0;  // Names the state that the cluster began with; zero for an empty tree.

  void start_rebuilding() {
    current = Epoch{};
    rebuilding = true;
    forced = false;
  }

  bool operator==(const Epochs&) const = default;
};

// Whose data a directory holds.
struct Owner {
  ServerId id;  // None for a seed that no server has started from.
  bool standalone;
};

struct EpochsFile {
  Owner owner;
  Epochs epochs;
};

inline constexpr const char* kEpochsFileName = "epochs";

std::optional<EpochsFile> load_epochs(Disk& disk);
void save_epochs(Disk& disk, const EpochsFile& contents);

}  // namespace covey::storage
