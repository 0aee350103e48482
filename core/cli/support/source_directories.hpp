#pragma once

// What the commands that read a stopped server's directories have in common.

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/cli/support/command.hpp"
#include "core/storage/disk.hpp"

namespace covey::cli {

// Opens a dataDir and an optional dataLogDir for reading. No Covey server can start in them while
// this object exists. The constructor throws a Failure if a directory is missing.
class SourceDirectories {
 public:
  SourceDirectories(const std::filesystem::path& data,
                    const std::optional<std::filesystem::path>& logs);

  [[nodiscard]] storage::Disk& data() const { return *data_; }
  [[nodiscard]] storage::Disk& logs() const { return logs_ ? *logs_ : *data_; }

  // Throws a Failure unless Covey has written something there.
  void require_covey_files() const;
  // Returns advice to append to a report of damage, if the cause may be a forgotten --log-dir.
  [[nodiscard]] std::string_view log_dir_hint() const;
  // Throws a Failure if `target` is inside one of these directories.
  void require_outside(const std::filesystem::path& target) const;

 private:
  std::unique_ptr<storage::Disk> data_;
  std::unique_ptr<storage::Disk> logs_;
};

Argument log_dir_option(std::optional<std::string>& directory);

// Wraps a Command::run, so that a storage::DamageError ends the program with ExitCode::damaged.
std::function<void()> reporting_damage(std::function<void()> run);

}  // namespace covey::cli
