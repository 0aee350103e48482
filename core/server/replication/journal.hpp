#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/server/context.hpp"
#include "core/server/replication/overlap_policy.hpp"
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

// Carries out Zab's store requests on the log's disk lanes, and reports them durable in order. The
// requests that cannot begin yet join one job, so a busy server syncs once for many batches.
//
// A job that only appends entries may overlap others of its kind, each on a lane of its own. Any
// other job is a barrier: it runs alone.
class Journal {
 public:
  // Takes the log out of `recovered`.
  Journal(Context& context, Recovered& recovered, std::function<void(std::size_t count)> on_stored);
  ~Journal();

  void add(zab::StoreRequest store);
  void end_turn();
  // Returns the end as of the last finished job, or nothing while the files are invalidated.
  [[nodiscard]] const std::optional<JournalEnd>& end() const { return end_; }
  // Returns how much padding the log has gained since the last call.
  std::uint64_t take_padding_bytes() { return std::exchange(padding_bytes_, 0); }

 private:
  class DiskWriter;

  struct Append {
    storage::LogWrite write;
    bool is_synced = false;
  };

  [[nodiscard]] bool is_pipelined() const;
  void begin_append(storage::LogWriter& log);
  void finish_appends(storage::LogWriter& log);
  void begin_barrier();

  Context& context_;
  std::function<void(std::size_t)> on_stored_;
  std::unique_ptr<DiskWriter> writer_;
  std::optional<JournalEnd> end_;
  OverlapPolicy policy_{context_.options.slow_sync};
  std::uint64_t padding_bytes_ = 0;

  std::vector<zab::StoreRequest> waiting_;
  std::uint64_t waiting_bytes_ = 0;  // The size of the waiting entries' records.
  bool is_barrier_waiting_ = false;
  // At most one of these two has anything in flight.
  std::deque<Append> appends_;
  std::vector<zab::StoreRequest> barrier_;
};

}  // namespace covey::server
