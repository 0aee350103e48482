#include "core/server/journal.hpp"

#include <utility>

#include "core/storage/recovery.hpp"

namespace covey::server {

Journal::Journal(Context& context, Zxid last, std::function<void(std::size_t)> on_stored)
    : context_(context), on_stored_(std::move(on_stored)), writer_(context, last) {}

void Journal::end_turn() {
  if (waiting_.empty() || !running_.empty()) {
    return;
  }
  running_.swap(waiting_);
  context_.effects.disk_jobs.push_back({
      DiskLane::log,
      [this] { writer_.write(running_); },
      [this, began = context_.now] {
        context_.metrics.log_sync.add(context_.now - began);
        on_stored_(running_.size());
        running_.clear();
      },
  });
}

Journal::Writer::Writer(const Context& context, Zxid last)
    : data_disk_(context.environment.data_disk),
      log_disk_(context.environment.log_disk),
      owner_{context.options.id, context.options.is_standalone()},
      log_(context.environment.log_disk, last, context.options.segment_bytes,
           context.environment.entropy()) {}

void Journal::Writer::write(const std::vector<zab::Store>& stores) {
  for (const zab::Store& store : stores) {
    if (!std::holds_alternative<zab::Entry>(store)) {
      log_.flush();
    }
    std::visit([this](const auto& one) { write(one); }, store);
  }
  log_.flush();
}

void Journal::Writer::write(const zab::Entry& entry) {
  log_.append(entry);
}

void Journal::Writer::write(const storage::Epochs& epochs) {
  storage::save_epochs(data_disk_, {owner_, epochs});
}

void Journal::Writer::write(const zab::RestartLog& restart) {
  log_.restart(restart.last);
}

void Journal::Writer::write(const zab::StoreSnapshotPart& part) {
  if (part.first) {
    snapshot_ = std::make_unique<storage::SnapshotWriter>(data_disk_, part.zxid, "received");
  }
  if (part.bytes.empty()) {
    std::exchange(snapshot_, nullptr)->finish();
  } else {
    snapshot_->add(part.bytes);
  }
}

void Journal::Writer::write(const zab::DiscardHistory& /*discard*/) {
  storage::set_history_aside(data_disk_, log_disk_);
  log_.restart(Zxid{});
}

}  // namespace covey::server
