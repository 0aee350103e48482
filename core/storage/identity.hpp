#pragma once

// Checks that a dataDir and a dataLogDir belong together, and have not been swapped or replaced.

#include <optional>

#include "core/storage/watermarks.hpp"

namespace covey::storage {

// The settings name the wrong directory. Nothing is damaged, and correcting them is enough.
class WrongDirectory : public StorageError {
 public:
  using StorageError::StorageError;
};

// How to treat a log directory without segments. Only an operator can know that the log is lost.
enum class EmptyLog : std::uint8_t { wrong_directory, damage };

// Returns the dataDir's id, or zero if it has none yet. Writes nothing. Throws WrongDirectory.
std::uint64_t check_identity(const Directories& directories,
                             const std::optional<EpochsFile>& epochs,
                             const std::optional<Watermarks>& watermarks, EmptyLog empty_log);

}  // namespace covey::storage
