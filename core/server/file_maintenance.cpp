#include "core/server/file_maintenance.hpp"

#include <functional>

namespace covey::server {

FileMaintenance::FileMaintenance(Context& context, const Journal& journal, zab::Node& node,
                                 Snapshotter& snapshotter, WatermarkKeeper& watermarks)
    : context_(context),
      journal_(journal),
      node_(node),
      snapshotter_(snapshotter),
      watermarks_(watermarks),
      scrubber_(context, std::bind_front(&FileMaintenance::repair, this)) {}

void FileMaintenance::repair(const storage::DamagedFile& file) {
  if (node_.needs_rebuild() || node_.member().is_condemned()) {
    return;
  }
  if (file.kind == storage::FileKind::watermarks) {
    watermarks_.replace_file();
  } else if (file.kind == storage::FileKind::epochs) {
    node_.rewrite_files();
  } else if (!snapshotter_.repair(file)) {
    return;
  }
  ++context_.metrics.damaged_files;
  context_.logger().error("{}. A new file will take its place", file.message);
}

void FileMaintenance::end_turn() {
  const zab::Member& member = node_.member();
  const auto& end = journal_.end();
  if (!end || member.is_condemned()) {
    scrubber_.abandon();
    return;
  }
  watermarks_.end_turn(member.durable_commit());
  reserve_.end_turn();
  if (member.is_rebuilding() || node_.needs_rebuild() || snapshotter_.is_repairing()) {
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
