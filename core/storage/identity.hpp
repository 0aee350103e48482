#pragma once

// Whether a dataDir and a dataLogDir belong together, and are what the settings take them for.

#include <optional>

#include "core/storage/watermarks.hpp"

namespace covey::storage {

// The settings name the wrong directory. Nothing is damaged, and correcting them is enough.
class WrongDirectory : public StorageError {
 public:
  using StorageError::StorageError;
};

// What a log directory without any segment is taken for. Only an operator can know that it is lost.
enum class EmptyLog : std::uint8_t { wrong_directory, damage };

// Changes nothing, and throws WrongDirectory. Returns the dataDir's id, or zero if it has none yet.
std::uint64_t check_identity(const Directories& directories,
                             const std::optional<EpochsFile>& epochs,
                             const std::optional<Watermarks>& watermarks, EmptyLog empty_log);

}  // namespace covey::storage
