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

  bool operator==(const Epochs&) const = default;
};

// Whose data a directory holds.
struct Owner {
  ServerId id;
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
