#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "core/base/work.hpp"
#include "core/server/effects.hpp"
#include "core/server/replica.hpp"
#include "core/server/replication/membership.hpp"
#include "core/storage/retention.hpp"
#include "core/tree/state.hpp"

namespace covey::server {

// The kinds of work that can outgrow a turn. Each has a share of every turn; see Slice.
enum class Task : std::uint8_t {
  requests,     // Admitting and answering clients' requests as they arrive.
  backlog,      // The same, for connections with large requests or many of them.
  decide,       // Turning requests into transactions, on the leader.
  apply,        // Applying committed transactions.
  fan_out,      // Announcing watch events to their watchers.
  events,       // Writing watch events.
  connections,  // Closing and resuming connections, and removing their watches.
  expiry,       // Expiring sessions, on the leader.
  reaping,      // Removing containers and TTL nodes, on the leader.
};
inline constexpr std::size_t kTasks = 9;

// What all the parts of one replica share.
struct Context {
  const Options options;
  Environment environment;
  std::unique_ptr<tree::State> state;
  storage::StoredHistory stored_history;
  Instant now;  // The turn's time, less any time for which this process was frozen.
  WallTime wall_time{};
  // This server has applied every write that was committed longer ago than this.
  Duration staleness = Duration::max();
  Membership membership{options};
  ClientPorts client_ports;
  Effects effects;
  std::string rebuild_reason;  // Why the replica was last emptied.
  Metrics metrics;
  ClusterId cluster{};  // Updated at the start, and whenever the server begins to serve.
  std::array<Work, kTasks> spent_on{};          // In this turn.
  Instant apply_paused_until = Instant::min();  // See EventBackpressure.

  [[nodiscard]] const Logger& logger() const { return environment.logger; }
  [[nodiscard]] storage::Directories directories() const { return environment.directories(); }
  // A restored cluster shows its clients the id of the cluster that it continues.
  [[nodiscard]] ClusterId cluster_for_clients() const {
    return state->cluster().origin_or(cluster);
  }
  void add_disk_job(DiskLane lane, std::function<void()> work, std::function<void()> done = {}) {
    effects.disk_jobs.push_back({lane, std::move(work), std::move(done)});
  }
  // Adds a disk job that passes the result of `work` to `done`.
  void add_disk_job_with_result(DiskLane lane, const auto& work, const auto& done) {
    const auto result = std::make_shared<decltype(work())>();
    add_disk_job(lane, [result, work] { *result = work(); }, [result, done] { done(*result); });
  }
  // Counts work that the tree does not count by itself.
  void charge(Work work) { effects.work += work; }
  // Returns the work of this turn so far.
  Work work() { return effects.work += state->tree().take_work(); }
  // Asks the driver for a turn no later than `deadline`. The next turn forgets the request.
  void wake_by(Instant deadline) { effects.next_turn = std::min(effects.next_turn, deadline); }
};

}  // namespace covey::server
