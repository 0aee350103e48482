#include "core/server/replication/file_maintenance.hpp"

namespace covey::server {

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
  const zab::LocalState& local = zab_.local();
  const auto& end = journal_.end();
  if (!end || local.is_invalidated()) {
    scrubber_.abandon();
    return;
  }
  watermarks_.end_turn(local.durable_commit());
  reserve_.end_turn();
  if (local.is_rebuilding() || zab_.needs_rebuild() || snapshotter_.is_repairing()) {
    scrubber_.abandon();
  } else {
    snapshotter_.erase_forgotten();
    scrubber_.end_turn(local.durable_commit(), end->log.segment.id.sequence);
  }
  std::erase_if(open_files_, [this](const auto& file) {
    const bool is_unused = file.use_count() == 1;
    if (is_unused) {
      context_.add_disk_job(DiskLane::bulk, [file] {});
    }
    return is_unused;
  });
}

}  // namespace covey::server
