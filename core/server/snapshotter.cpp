#include "core/server/snapshotter.hpp"

#include <utility>

#include "core/base/check.hpp"
#include "core/storage/purge.hpp"

namespace covey::server {
namespace {

// One part is walked while another is written.
constexpr std::size_t kMaxJobs = 2;

}  // namespace

Snapshotter::Snapshotter(Context& context, StoredBytes stored, std::function<void(Zxid)> on_purged)
    : context_(context), stored_(stored), on_purged_(std::move(on_purged)) {}

void Snapshotter::applied(std::size_t entry_bytes) {
  stored_.log_since += entry_bytes;
  // In proportion to the state, so that the cost per write does not grow with it.
  if (image_ || jobs_ > 0 ||
      stored_.log_since < std::max(context_.options.snapshot_log_bytes, 2 * stored_.snapshot)) {
    return;
  }
  stored_ = {};
  image_ =
      std::make_unique<tree::ImageWriter>(*context_.state, context_.options.snapshot_slice_bytes);
  ++jobs_;
  context_.effects.disk_jobs.push_back({
      DiskLane::bulk,
      [this, &disk = context_.environment.data_disk, zxid = context_.state->applied()] {
        file_ = std::make_unique<storage::SnapshotWriter>(disk, zxid, "own");
      },
      [this] { --jobs_; },
  });
}

void Snapshotter::end_turn() {
  if (!image_ || jobs_ >= kMaxJobs) {
    return;
  }
  ++jobs_;
  if (auto part = image_->next_part()) {
    write(std::move(*part));
  } else {
    image_.reset();
    finish();
  }
}

void Snapshotter::write(Bytes part) {
  stored_.snapshot += part.size();
  context_.effects.disk_jobs.push_back({
      DiskLane::bulk,
      [this, part = std::move(part)] { file_->add(part); },
      [this] { --jobs_; },
  });
}

void Snapshotter::finish() {
  const auto log_base = std::make_shared<Zxid>();
  context_.effects.disk_jobs.push_back({
      DiskLane::bulk,
      [this, log_base, &data_disk = context_.environment.data_disk,
       &log_disk = context_.environment.log_disk, kept = context_.options.snapshots_kept] {
        std::exchange(file_, nullptr)->finish();
        *log_base = storage::purge(data_disk, log_disk, kept);
      },
      [this, log_base] {
        --jobs_;
        context_.logger().info("wrote a snapshot of {} bytes", stored_.snapshot);
        on_purged_(*log_base);
      },
  });
}

bool Snapshotter::install(const zab::SnapshotPart& part, bool first) {
  if (first) {
    incoming_ = std::make_unique<tree::ImageLoader>(part.zxid);
    incoming_bytes_ = 0;
  }
  incoming_->add(part.bytes);
  incoming_bytes_ += part.bytes.size();
  if (!part.bytes.empty()) {
    return false;
  }
  image_.reset();  // It walks the state that is about to go.
  context_.state = std::move(*incoming_).finish();
  check(context_.state != nullptr, "a leader's snapshot is a whole state");
  stored_ = {.snapshot = incoming_bytes_};
  return true;
}

}  // namespace covey::server
