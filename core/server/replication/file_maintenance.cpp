#include "core/server/replication/file_maintenance.hpp"

#include <functional>

namespace covey::server {

FileMaintenance::FileMaintenance(Context& context, const Journal& journal, zab::QuorumPeer& zab,
                                 Snapshotter& snapshotter, WatermarkUpdater& watermarks)
    : context_(context),
      journal_(journal),
      zab_(zab),
      snapshotter_(snapshotter),
      watermarks_(watermarks),
      scrubber_(context, std::bind_front(&FileMaintenance::repair, this)) {}

void FileMaintenance::repair(const storage::DamagedFile& file) {
  if (zab_.needs_rebuild() || zab_.local().is_invalidated()) {
    return;
  }
  if (file.kind == storage::FileKind::watermarks) {
    watermarks_.replace_file();
  } else if (file.kind == storage::FileKind::epochs) {
    zab_.rewrite_files();
  } else if (!snapshotter_.repair(file)) {
    return;
  }
  ++context_.metrics.damaged_files;
  context_.logger().error("{}. A new file will take its place", file.message);
}

void FileMaintenance::end_turn() {
  const zab::LocalState& member = zab_.local();
  const auto& end = journal_.end();
  if (!end || member.is_invalidated()) {
    scrubber_.abandon();
    return;
  }
  watermarks_.end_turn(member.durable_commit());
  reserve_.end_turn();
  if (member.is_rebuilding() || zab_.needs_rebuild() || snapshotter_.is_repairing()) {
    scrubber_.abandon();
  } else {
    scrubber_.end_turn(member.durable_commit(), end->log.segment.id.sequence);
  }
  std::erase_if(open_files_, [this](const auto& file) {
    const bool is_unused = file.use_count() == 1;
    if (is_unused) {
      context_.effects.disk_jobs.push_back({DiskLane::bulk, [file] {}});
    }
    return is_unused;
  });
}

}  // namespace covey::server
