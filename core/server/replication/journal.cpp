#include "core/server/replication/journal.hpp"

#include <utility>

#include "core/storage/set_aside.hpp"
#include "core/storage/snapshot.hpp"

namespace covey::server {

// Holds everything that only the log lane's thread touches.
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

void Journal::end_turn() {
  if (waiting_.empty() || !running_.empty()) {
    return;
  }
  running_.swap(waiting_);
  context_.add_disk_job(
      DiskLane::log, [this] { writer_->write(running_); },
      [this, began = context_.now] {
        context_.metrics.log_sync.add(context_.now - began);
        end_ = writer_->end();
        on_stored_(running_.size());
        running_.clear();
      });
}

}  // namespace covey::server
