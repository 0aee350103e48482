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

void Snapshotter::applied(std::size_t entry_bytes, bool may_begin) {
  stored_.log_since += entry_bytes;
  // In proportion to the state, so that the cost per write does not grow with it.
  if (may_begin && is_idle() &&
      stored_.log_since >= std::max(context_.options.snapshot_log_bytes, 2 * stored_.snapshot)) {
    begin();
  }
}

void Snapshotter::begin() {
  zxid_ = context_.state->applied();
  if (is_current_) {
    serving_ = std::exchange(requested_, {});
  }
  repairing_ = std::exchange(repair_wanted_, false);
  stored_ = {};
  image_ =
      std::make_unique<tree::ImageWriter>(*context_.state, context_.options.snapshot_slice_bytes);
  ++jobs_;
  context_.effects.disk_jobs.push_back({
      DiskLane::bulk,
      [this, &disk = context_.environment.data_disk, zxid = zxid_] {
        file_ = std::make_unique<storage::SnapshotWriter>(disk, zxid, "own");
      },
      [this] { --jobs_; },
  });
}

void Snapshotter::end_turn() {
  const bool is_requested = is_current_ && !requested_.empty();
  if (is_requested && context_.state->applied() == Zxid{}) {
    for (const std::uint64_t token : std::exchange(requested_, {})) {
      context_.effects.snapshots.push_back({token, Zxid{}});
    }
  } else if (is_idle() && (repair_wanted_ || is_requested) && context_.state->applied() != Zxid{}) {
    begin();
  }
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
  struct Result {
    std::vector<storage::Damage> damage;
    Zxid log_base;
  };
  const auto result = std::make_shared<Result>();
  context_.effects.disk_jobs.push_back({
      DiskLane::bulk,
      [this, result, &data_disk = context_.environment.data_disk,
       &log_disk = context_.environment.log_disk, kept = context_.options.snapshots_kept] {
        std::exchange(file_, nullptr)->finish();
        result->damage = storage::set_damaged_snapshots_aside(data_disk, kept);
        result->log_base = storage::purge(data_disk, log_disk, kept);
      },
      [this, result] {
        --jobs_;
        ++context_.metrics.snapshots;
        context_.logger().info("wrote a snapshot of zxid {:#x}", raw(zxid_));
        for (const storage::Damage& damage : result->damage) {
          ++context_.metrics.damaged_files;
          context_.logger().error("{}. It is set aside", damage.what());
        }
        on_purged_(std::exchange(repairing_, false) ? zxid_ : result->log_base);
        for (const std::uint64_t token : std::exchange(serving_, {})) {
          context_.effects.snapshots.push_back({token, zxid_});
        }
      },
  });
}

void Snapshotter::abandon_own() {
  if (image_) {
    image_.reset();
    requested_.insert(requested_.end(), serving_.begin(), serving_.end());
    serving_.clear();
    repairing_ = false;
  }
}

void Snapshotter::replace_state(std::unique_ptr<tree::State> state, StoredBytes stored) {
  abandon_own();
  repair_wanted_ = false;
  stored_ = stored;
  std::shared_ptr<tree::State> old = std::exchange(context_.state, std::move(state));
  context_.effects.disk_jobs.push_back({DiskLane::bulk,
                                        [old = std::move(old)]() mutable { old.reset(); }, nullptr,
                                        /*frees_a_tree=*/true});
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
  auto state = std::move(*incoming_).finish();
  check(state != nullptr, "a leader's snapshot is a whole state");
  replace_state(std::move(state), {.snapshot = incoming_bytes_});
  return true;
}

}  // namespace covey::server
