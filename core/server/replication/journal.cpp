#include "core/server/replication/journal.hpp"

#include <utility>

#include "core/storage/set_aside.hpp"
#include "core/storage/snapshot.hpp"

namespace covey::server {
namespace {

// With more than this to be synced, the load is pipelined, and larger batches serve it better.
constexpr std::uint64_t kMaxOverlappedBytes = 64 * kKiB;

static_assert(kLogLanes == storage::kMaxLogWrites);

}  // namespace

// Holds the files. While a barrier runs, only its thread touches them.
class Journal::DiskWriter {
 public:
  DiskWriter(const Context& context, Recovered& recovered)
      : directories_(context.directories()),
        owner_{context.options.id, context.options.is_standalone()},
        file_(recovered.file),
        log_options_(recovered.log_options),
        log_(std::move(recovered.log)) {}

  [[nodiscard]] std::optional<JournalEnd> end() const {
    return log_ ? std::optional(JournalEnd{file_, log_->end()}) : std::nullopt;
  }

  // Returns the log if an append can need nothing but the log, or else null. Below the newest
  // feature level, any entry may raise the level.
  [[nodiscard]] storage::LogWriter* log_for_appends() {
    return log_ && file_.feature_level == kNewestFeatureLevel ? &*log_ : nullptr;
  }

  void write(const std::vector<zab::StoreRequest>& stores) {
    for (const zab::StoreRequest& store : stores) {
      if (!std::holds_alternative<zab::LogEntry>(store)) {
        flush();
      }
      std::visit([this](const auto& one) { write(one); }, store);
    }
    flush();
  }

 private:
  void flush() {
    if (log_) {
      log_->flush();
    }
  }

  // The epochs file must show a feature level before any record that needs it is written.
  void require_feature_level(std::uint32_t level) {
    if (level > file_.feature_level) {
      file_.feature_level = level;
      storage::save_epochs(directories_.data, file_);
    }
  }

  void write(const zab::LogEntry& entry) {
    if (file_.feature_level < kNewestFeatureLevel) {
      require_feature_level(tree::feature_level_set_by(entry.payload()));
    }
    log_.value().append(entry);
  }

  void write(const storage::Epochs& epochs) {
    // A sync has ended, so no leader will send the rest of a partial snapshot.
    if (snapshot_ && epochs.current > file_.epochs.current) {
      std::exchange(snapshot_, nullptr)->abandon();
    }
    file_.owner = owner_;
    file_.epochs = epochs;
    file_.resyncing = epochs.rebuilding && log_;
    log_options_.owner.cluster = epochs.cluster;
    if (log_) {
      log_->set_owner(log_options_.owner);
      storage::save_epochs(directories_.data, file_);
    }
  }

  void write(const zab::RestartLog& restart) { log_.value().restart(restart.last); }

  void write(const zab::StoreSnapshotPart& part) {
    if (part.first) {
      require_feature_level(tree::feature_level_of_snapshot(part.bytes));
      snapshot_ =
          std::make_unique<storage::SnapshotWriter>(directories_.data, part.zxid, "received");
    }
    if (part.bytes.empty()) {
      std::exchange(snapshot_, nullptr)->finish();
    } else {
      snapshot_->add(part.bytes);
    }
  }

  void write(const zab::InvalidateHistory& /*invalidate*/) {
    if (log_) {
      log_options_.last_sequence = log_->end().segment.id.sequence;
      log_.reset();
      file_.epochs.start_rebuilding();
      file_.resyncing = false;
      storage::save_epochs(directories_.data, file_);
    }
  }

  // While the epochs file says that the other files are invalidated, a power cut may safely leave
  // any of them behind.
  void write(const zab::DiscardHistory& /*discard*/) {
    storage::save_epochs(directories_.data, file_);
    storage::set_history_aside(directories_);
    ++log_options_.seed;
    log_.emplace(directories_.log, Zxid{}, log_options_);
    write(file_.epochs);
  }

  storage::Directories directories_;
  storage::DirectoryOwner owner_;
  storage::EpochsFile file_;
  storage::LogOptions log_options_;
  std::optional<storage::LogWriter> log_;  // Empty while the files are invalidated.
  std::unique_ptr<storage::SnapshotWriter> snapshot_;
};

Journal::Journal(Context& context, Recovered& recovered, std::function<void(std::size_t)> on_stored)
    : context_(context),
      on_stored_(std::move(on_stored)),
      writer_(std::make_unique<DiskWriter>(context, recovered)),
      end_(writer_->end()) {}

Journal::~Journal() = default;

void Journal::add(zab::StoreRequest store) {
  if (const auto* entry = std::get_if<zab::LogEntry>(&store)) {
    waiting_bytes_ += storage::record_bytes(*entry);
  } else {
    is_barrier_waiting_ = true;
  }
  waiting_.push_back(std::move(store));
}

void Journal::end_turn() {
  if (waiting_.empty() || !barrier_.empty()) {
    return;
  }
  if (!appends_.empty() && (!policy_.allows_overlap() || is_pipelined())) {
    return;
  }
  storage::LogWriter* log = is_barrier_waiting_ ? nullptr : writer_->log_for_appends();
  if (log != nullptr && log->can_begin(waiting_bytes_)) {
    begin_append(*log);
  } else if (appends_.empty()) {
    begin_barrier();
  } else {
    return;
  }
  waiting_.clear();
  waiting_bytes_ = 0;
  is_barrier_waiting_ = false;
}

bool Journal::is_pipelined() const {
  std::uint64_t bytes = waiting_bytes_;
  for (const Append& append : appends_) {
    bytes += append.write.end - append.write.begin;
  }
  return bytes > kMaxOverlappedBytes;
}

void Journal::begin_append(storage::LogWriter& log) {
  std::vector<zab::LogEntry> entries;
  entries.reserve(waiting_.size());
  for (zab::StoreRequest& store : waiting_) {
    entries.push_back(std::get<zab::LogEntry>(std::move(store)));
  }
  const bool overlaps = !appends_.empty();
  const bool expects_overlap = policy_.is_disk_slow() && !is_pipelined();
  Append& append = appends_.emplace_back(Append{log.begin(std::move(entries), expects_overlap)});
  padding_bytes_ += append.write.padding;
  context_.add_disk_job(
      log_lane(append.write.slot), [&log, &append] { log.perform(append.write); },
      [this, &log, &append, overlaps, began = context_.now] {
        context_.metrics.log_sync.add(context_.now - began);
        policy_.record(context_.now - began, overlaps);
        append.is_synced = true;
        finish_appends(log);
      });
}

// A sync says nothing about the earlier writes in flight, which may not even have been made yet.
void Journal::finish_appends(storage::LogWriter& log) {
  for (; !appends_.empty() && appends_.front().is_synced; appends_.pop_front()) {
    log.finish(appends_.front().write);
    end_ = writer_->end();
    on_stored_(appends_.front().write.entries.size());
  }
}

void Journal::begin_barrier() {
  barrier_.swap(waiting_);
  context_.add_disk_job(
      DiskLane::log, [this] { writer_->write(barrier_); },
      [this, began = context_.now] {
        context_.metrics.log_sync.add(context_.now - began);
        end_ = writer_->end();
        on_stored_(barrier_.size());
        barrier_.clear();
      });
}

}  // namespace covey::server
