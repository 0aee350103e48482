#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/storage/disk.hpp"
#include "core/tree/state.hpp"

namespace covey::zookeeper {

struct ImportOptions {
  // Takes the user's word that nothing was written after the snapshot, where no log shows that.
  bool snapshot_only = false;
  bool ignore_digest = false;
  std::function<void(std::uint64_t bytes_read, std::uint64_t total)> progress;
};

struct Imported {
  std::unique_ptr<tree::State> state;
  Epoch epoch{};         // The highest that ZooKeeper is known to have used.
  std::string snapshot;  // The name of the one that was read.
  std::uint64_t transactions = 0;
  bool digest_verified = false;
  std::vector<std::string> notes;  // What was passed over.
};

// What a stopped ZooKeeper server holds. The disks are the version-2 folders of its dataDir and its
// dataLogDir, and may be the same one. They are only read. Throws storage::Damage if they are
// damaged, or show that writes are missing.
Imported read_zookeeper(storage::Disk& snapshots, storage::Disk& logs,
                        const ImportOptions& options = {});

}  // namespace covey::zookeeper
