#pragma once

// The work of `covey inspect`: checks and describes the files of a stopped server.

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
  std::optional<std::uint64_t> bytes;  // `bytes` is empty unless a server reads the file.
  std::string holds;
  bool damaged = false;
};

struct Inspection {
  // What would happen if a server started from the directories.
  enum class Verdict : std::uint8_t {
    starts,
    loses_writes,
    rebuilding,
    unfinished,
    wrong_directory
  };

  Verdict verdict = Verdict::starts;
  Zxid intact_through{};  // `intact_through` is set only with Verdict::loses_writes.
  bool has_files_set_aside = false;
  std::vector<std::string> notes;  // A starting server would log these warnings.
  std::optional<storage::EpochsFile> epochs;
  // The state has the whole log applied. It is null if damage prevents that.
  std::unique_ptr<tree::State> state;
  Zxid known_committed{};
  std::vector<InspectedFile> files;
  std::vector<std::string> problems;  // `problems` is empty if the directories are sound.
};

// Verifies every file of a stopped server, even those that the server would not read at start.
// Writes nothing. The two disks may be the same one. `progress` counts files.
Inspection inspect(storage::Disk& data_disk, storage::Disk& log_disk,
                   const storage::OnProgress& progress = {});

// Visits every transaction in the log, oldest first. Throws storage::DamageError when it reaches
// damage.
void for_each_logged(storage::Disk& data_disk, storage::Disk& log_disk,
                     const std::function<void(const tree::Transaction&)>& visit);

}  // namespace covey::archive
