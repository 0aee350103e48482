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

// A dataDir and perhaps a dataLogDir, which are only read, and in which no Covey server can start
// meanwhile. Throws a Failure if one is missing.
class SourceDirectories {
 public:
  SourceDirectories(const std::filesystem::path& data,
                    const std::optional<std::filesystem::path>& logs);

  [[nodiscard]] storage::Disk& data() const { return *data_; }
  [[nodiscard]] storage::Disk& logs() const { return logs_ ? *logs_ : *data_; }

  // Throws a Failure unless Covey has written something there.
  void require_covey_files() const;
  // Words to follow a report of damage that may only be a forgotten --log-dir.
  [[nodiscard]] std::string_view log_dir_hint() const;
  // Throws a Failure if writing there would change this source.
  void require_outside(const std::filesystem::path& target) const;

 private:
  std::unique_ptr<storage::Disk> data_;
  std::unique_ptr<storage::Disk> logs_;
};

Argument log_dir_option(std::optional<std::string>& directory);

// For Command::run: storage::Damage ends the program with Exit::damaged.
std::function<void()> reporting_damage(std::function<void()> run);

}  // namespace covey::cli
