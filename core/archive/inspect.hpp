#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/storage/epochs.hpp"
#include "core/tree/state.hpp"

namespace covey::archive {

struct InspectedFile {
  std::string name;
  std::optional<std::uint64_t> bytes;  // Nothing unless it is one that a server reads.
  std::string holds;
  bool damaged = false;
};

struct Inspection {
  // What a server would make of the directories.
  enum class Verdict : std::uint8_t {
    starts,
    loses_writes,
    rebuilding,
    unfinished,
    wrong_directory
  };

  Verdict verdict = Verdict::starts;
  Zxid intact_through{};  // If it loses writes.
  bool has_files_set_aside = false;
  std::vector<std::string> notes;  // What a start would warn of.
  std::optional<storage::EpochsFile> epochs;
  std::unique_ptr<tree::State> state;  // With the whole log applied. Null if damage prevents that.
  Zxid known_committed{};
  std::vector<InspectedFile> files;
  std::vector<std::string> problems;  // None if the directory is sound.
};

using InspectionProgress = std::function<void(std::uint64_t files_done, std::uint64_t total)>;

// Verifies every file of a stopped server, even those that a start would not read, and changes
// nothing. The two disks may be the same one.
Inspection inspect(storage::Disk& data_disk, storage::Disk& log_disk,
                   const InspectionProgress& progress = {});

// All that the log still holds, oldest first. Throws storage::Damage when it comes to any.
void for_each_logged(storage::Disk& data_disk, storage::Disk& log_disk,
                     const std::function<void(const tree::Transaction&)>& visit);

}  // namespace covey::archive
