#pragma once

#include <cstddef>
#include <stop_token>
#include <string>
#include <vector>

#include "core/archive/backup.hpp"

namespace covey::archive {

// The scheduled backups of one server of one cluster, in a directory that others may share. A file
// belongs to the rotation only if both its label and its name say so. A cluster that has lost its
// data and bootstrapped again therefore never removes the backups of that data. Throws
// StorageError.
class BackupRotation {
 public:
  BackupRotation(storage::Disk& disk, ClusterId cluster, ServerId server);

  static std::string name_for(const BackupLabel& label);

  // Returns the backups, oldest first.
  [[nodiscard]] std::vector<BackupLabel> list() const;
  // Writes a backup. Once it is intact and durable, removes the oldest until `kept` remain. Returns
  // false, with nothing changed, if `stop` is requested.
  bool add(BackupSource& source, std::size_t kept, const std::stop_token& stop);

 private:
  storage::Disk& disk_;
  ClusterId cluster_;
  ServerId server_;
};

}  // namespace covey::archive
