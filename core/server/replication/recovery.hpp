#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/server/options.hpp"
#include "core/server/replica.hpp"
#include "core/server/replication/state_replay.hpp"
#include "core/storage/log_writer.hpp"

namespace covey::server {

// What a replica starts with.
struct Recovered {
  Replayed replayed;
  storage::Epochs epochs;
  storage::EpochsFile file;  // As it is on the disk, or will be once the member stores its epochs.
  std::vector<storage::PeerPosition> peers;
  storage::LogOptions log_options;
  // Nothing if the files are damaged or condemned. They are then untouched, and the state is empty.
  std::optional<storage::LogWriter> log;
};

// Throws StorageError if the server must not start from these disks, and has then changed nothing.
Recovered recover(const Options& options, const Environment& environment);

}  // namespace covey::server
