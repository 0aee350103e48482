#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/server/context.hpp"
#include "core/server/replication/recovery.hpp"
#include "core/storage/log_writer.hpp"
#include "core/storage/snapshot.hpp"
#include "core/zab/effect_sink.hpp"

namespace covey::server {

// What the journal has made durable.
struct JournalEnd {
  storage::EpochsFile epochs;
  storage::LogEnd log;

  bool operator==(const JournalEnd&) const = default;
};

// Carries out Zab's store requests on the log's disk lane, in order. One job runs at a time, and
// whatever arrives meanwhile joins the next. A busy server thus syncs once for many batches.
class Journal {
 public:
  // Takes the log out of `recovered`.
  Journal(Context& context, Recovered& recovered, std::function<void(std::size_t count)> on_stored);

  void add(zab::StoreRequest store) { waiting_.push_back(std::move(store)); }
  void end_turn();
  // It is updated when a job finishes, and is empty while the files are invalidated.
  [[nodiscard]] const std::optional<JournalEnd>& end() const { return end_; }

 private:
  // It holds everything that only the lane's thread touches.
  class DiskWriter {
   public:
    DiskWriter(const Context& context, Recovered& recovered);
    void write(const std::vector<zab::StoreRequest>& stores);
    [[nodiscard]] std::optional<JournalEnd> end() const;

   private:
    void write(const zab::LogEntry& entry);
    void write(const storage::Epochs& epochs);
    void write(const zab::RestartLog& restart);
    void write(const zab::StoreSnapshotPart& part);
    void write(const zab::InvalidateHistory& condemn);
    void write(const zab::DiscardHistory& discard);
    void flush();
    void require_feature_level(std::uint32_t level);

    storage::Directories directories_;
    storage::DirectoryOwner owner_;
    storage::EpochsFile file_;
    storage::LogOptions log_options_;
    std::optional<storage::LogWriter> log_;  // It is empty while the files are invalidated.
    std::unique_ptr<storage::SnapshotWriter> snapshot_;
  };

  Context& context_;
  std::function<void(std::size_t)> on_stored_;
  DiskWriter writer_;
  std::optional<JournalEnd> end_;
  std::vector<zab::StoreRequest> waiting_;
  std::vector<zab::StoreRequest> running_;
};

}  // namespace covey::server
