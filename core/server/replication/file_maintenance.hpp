#pragma once

#include <memory>
#include <vector>

#include "core/server/replication/disk_reserve.hpp"
#include "core/server/replication/scrubber.hpp"
#include "core/server/replication/snapshotter.hpp"
#include "core/server/replication/watermark_updater.hpp"

namespace covey::server {

// Runs the disk work that no commit waits for: the watermarks, the reserve, scrubbing and repairs.
// None of that work runs while the files are invalidated.
class FileMaintenance {
 public:
  FileMaintenance(Context& context, const Journal& journal, zab::QuorumPeer& zab,
                  Snapshotter& snapshotter, WatermarkUpdater& watermarks)
      : context_(context),
        journal_(journal),
        zab_(zab),
        snapshotter_(snapshotter),
        watermarks_(watermarks) {}

  // Replaces a damaged file with a new one from the state in memory, which is still sound.
  void repair(const storage::DamagedFile& file);
  // Closing a file that has been purged is slow, so the bulk lane does that after its last use.
  void close_later(std::shared_ptr<storage::BlockReader> file) {
    open_files_.push_back(std::move(file));
  }
  void end_turn();

 private:
  Context& context_;
  const Journal& journal_;
  zab::QuorumPeer& zab_;
  Snapshotter& snapshotter_;
  WatermarkUpdater& watermarks_;
  Scrubber scrubber_{context_, [this](const storage::DamagedFile& file) { repair(file); }};
  DiskReserve reserve_{context_};
  std::vector<std::shared_ptr<storage::BlockReader>> open_files_;
};

}  // namespace covey::server
