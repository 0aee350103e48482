#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/server/context.hpp"
#include "core/server/replication/recovery.hpp"
#include "core/storage/log_writer.hpp"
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
  ~Journal();

  void add(zab::StoreRequest store) { waiting_.push_back(std::move(store)); }
  void end_turn();
  // Returns the end as of the last finished job, or nothing while the files are invalidated.
  [[nodiscard]] const std::optional<JournalEnd>& end() const { return end_; }

 private:
  class DiskWriter;

  Context& context_;
  std::function<void(std::size_t)> on_stored_;
  std::unique_ptr<DiskWriter> writer_;
  std::optional<JournalEnd> end_;
  std::vector<zab::StoreRequest> waiting_;
  std::vector<zab::StoreRequest> running_;
};

}  // namespace covey::server
