#pragma once

#include <cstddef>
#include <stop_token>
#include <string>
#include <vector>

#include "core/archive/backup.hpp"

namespace covey::archive {

// The scheduled backups of one member of one cluster, in a directory that others may share.
// A file is its own only if both its label and its name say so. So a cluster that has lost its data
// and formed afresh never pushes out the backups that could bring that data back.
// Throws StorageError.
class BackupRotation {
 public:
  BackupRotation(storage::Disk& disk, ClusterId cluster, ServerId server);

  static std::string name_for(const BackupLabel& label);

  // Oldest first.
  [[nodiscard]] std::vector<BackupLabel> list() const;
  // Once the new backup is whole and durable, removes the oldest until `kept` remain.
  // Returns false, with nothing changed, if it is stopped.
  bool add(BackupSource& source, std::size_t kept, const std::stop_token& stop);

 private:
  storage::Disk& disk_;
  ClusterId cluster_;
  ServerId server_;
};

}  // namespace covey::archive
