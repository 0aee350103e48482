#include "core/server/replication/snapshotter.hpp"

#include <algorithm>
#include <utility>

#include "core/server/free_off_loop.hpp"
#include "core/server/replication/disk_reserve.hpp"
#include "core/storage/purge.hpp"
#include "core/storage/set_aside.hpp"

namespace covey::server {
namespace {

// One part is encoded while another is written.
constexpr std::size_t kMaxJobs = 2;

}  // namespace

bool Snapshotter::repair(const storage::DamagedFile& file) {
  const auto is_same = [&file](const storage::DamagedFile& known) {
    return known.kind == file.kind && known.name == file.name;
  };
  if (std::ranges::any_of(damaged_, is_same) || std::ranges::any_of(repairing_, is_same)) {
    return false;
  }
  damaged_.push_back(file);
  new_segment_base_ = zab_.local().history().last();
  new_segment_ = zab_.rewrite_files();
  return true;
}

void Snapshotter::erase_forgotten() {
  if (context_.state->cluster().history.forgotten > context_.stored_history.oldest) {
    repair({storage::FileKind::snapshot});
  }
}

bool Snapshotter::can_repair() const {
  // If the log has been truncated since repair(), that began a new segment too.
  const zab::LocalState& local = zab_.local();
  const Zxid applied = context_.state->applied();
  return !damaged_.empty() && local.is_durable(new_segment_) &&
         (applied >= new_segment_base_ ||
          std::min(applied, local.durable()) == local.history().last());
}

bool Snapshotter::is_wanted() const {
  return can_repair() || (is_current_ && !requested_.empty());
}

void Snapshotter::applied(std::size_t entry_bytes, bool may_begin) {
  stored_.log_since += entry_bytes;
  // The threshold grows with the state, so that the cost per write does not.
  const bool is_due =
      stored_.log_since >= std::max(context_.options.snapshot_log_bytes, 2 * stored_.snapshot);
  // Readers need a snapshot from within the history, so one is taken where the history begins.
  const tree::HistoryLimit& history = context_.state->cluster().history;
  const std::vector<Zxid>& snapshots = context_.stored_history.snapshots;
  const bool is_first = history.reason == protocol::HistoryStart::upgraded &&
                        (snapshots.empty() || snapshots.back() < history.start);
  if (may_begin && is_idle() && (is_due || is_first || is_wanted())) {
    begin();
  }
}

void Snapshotter::begin() {
  zxid_ = context_.state->applied();
  if (is_current_) {
    serving_ = std::exchange(requested_, {});
  }
  if (can_repair()) {
    repairing_ = std::exchange(damaged_, {});
  }
  stored_ = {};
  encoder_ = std::make_unique<tree::SnapshotEncoder>(*context_.state,
                                                     context_.options.snapshot_slice_bytes);
  ++jobs_;
  context_.add_disk_job(
      DiskLane::bulk,
      [this, &disk = context_.environment.data_disk, zxid = zxid_] {
        file_ = std::make_unique<storage::SnapshotWriter>(disk, zxid, "own");
      },
      [this] { --jobs_; });
}

void Snapshotter::end_turn() {
  if (can_repair() && context_.state->applied() == Zxid{}) {
    damaged_.clear();  // The history is empty, so the new segment holds all of it.
  }
  const Zxid applied = context_.state->applied();
  const bool is_inside_entry = applied > zab_.local().history().delivered();
  if (is_current_ && applied == Zxid{}) {
    for (const std::uint64_t token : std::exchange(requested_, {})) {
      context_.effects.snapshots.push_back({token, Zxid{}});
    }
  } else if (is_idle() && is_wanted() && applied != Zxid{} && !is_inside_entry) {
    begin();
  }
  if (!encoder_ || jobs_ >= kMaxJobs) {
    return;
  }
  if (!encoder_->prepare_part()) {
    context_.wake_by(context_.now);
    return;
  }
  ++jobs_;
  if (auto part = encoder_->next_part()) {
    stored_.snapshot += part->size();
    context_.add_disk_job(
        DiskLane::bulk, [this, bytes = *std::move(part)] { file_->add(bytes); },
        [this] { --jobs_; });
  } else {
    encoder_.reset();
    finish();
  }
}

void Snapshotter::finish() {
  struct Result {
    std::vector<storage::DamageError> damage;
    Zxid log_base;
    storage::StoredHistory history;
  };
  // If a segment of the log is damaged, the older snapshots are of no use.
  const bool keeps_older =
      std::ranges::count(repairing_, storage::FileKind::segment, &storage::DamagedFile::kind) == 0;
  storage::Retention retention =
      retention_for(*context_.state, context_.options, context_.wall_time);
  retention.bytes = keeps_older ? retention.bytes : 0;
  retention.base = context_.stored_history.base;
  context_.add_disk_job_with_result(
      DiskLane::bulk,
      [this, directories = context_.directories(), replaced = repairing_, retention,
       name = storage::snapshot_name(zxid_),
       kept = keeps_older ? context_.options.snapshots_kept : 1,
       pinned = keeps_older ? zab_.local().pinned_zxid() : std::nullopt] {
        std::exchange(file_, nullptr)->finish();
        for (const storage::DamagedFile& file : replaced) {
          if (!file.name.empty() && file.name != name) {
            storage::set_aside(
                file.kind == storage::FileKind::segment ? directories.log : directories.data,
                file.name);
          }
        }
        return Result{storage::set_damaged_snapshots_aside(directories.data, kept),
                      storage::purge(directories, kept, pinned, retention),
                      storage::find_stored_history(directories, retention.base)};
      },
      [this](const Result& result) {
        --jobs_;
        ++context_.metrics.snapshots;
        context_.logger().info("wrote a snapshot of zxid {:#x}", raw(zxid_));
        for (const storage::DamageError& damage : result.damage) {
          ++context_.metrics.damaged_files;
          context_.logger().error("{}. The file has been set aside", damage.what());
        }
        repairing_.clear();
        zab_.purged_through(result.log_base);
        // A leader's snapshot may have been installed since the files were listed.
        if (result.history.base >= context_.stored_history.base) {
          context_.stored_history = result.history;
        }
        for (const std::uint64_t token : std::exchange(serving_, {})) {
          context_.effects.snapshots.push_back({token, zxid_});
        }
      });
}

void Snapshotter::abandon_own() {
  if (encoder_) {
    encoder_.reset();
    requested_.insert(requested_.end(), serving_.begin(), serving_.end());
    serving_.clear();
    damaged_.insert(damaged_.end(), repairing_.begin(), repairing_.end());
    repairing_.clear();
  }
}

void Snapshotter::replace_state(std::unique_ptr<tree::State> state, StoredBytes stored) {
  abandon_own();
  damaged_.clear();
  stored_ = stored;
  context_.stored_history = {state->applied(), context_.wall_time, {state->applied()}};
  free_off_loop(context_, std::exchange(context_.state, std::move(state)));
}

void Snapshotter::abandon_install() {
  if (incoming_) {
    free_off_loop(context_, std::move(incoming_));
  }
}

bool Snapshotter::install(const zab::SnapshotPart& part, bool first) {
  if (first) {
    abandon_install();
    incoming_ = std::make_unique<tree::SnapshotDecoder>(part.zxid);
    incoming_bytes_ = 0;
  }
  incoming_->add(part.bytes);
  incoming_bytes_ += part.bytes.size();
  context_.charge(incoming_->tree().take_work() + cost::of_bytes(part.bytes.size()));
  if (!part.bytes.empty()) {
    return false;
  }
  auto state = std::move(*incoming_).finish();
  if (!state) {
    abandon_install();
    return false;
  }
  incoming_.reset();
  replace_state(std::move(state), {.snapshot = incoming_bytes_});
  return true;
}

}  // namespace covey::server
