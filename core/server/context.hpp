#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "core/server/effects.hpp"
#include "core/server/replica.hpp"
#include "core/server/replication/membership.hpp"
#include "core/tree/state.hpp"

namespace covey::server {

// What all the parts of one replica share.
struct Context {
  const Options options;
  Environment environment;
  std::unique_ptr<tree::State> state;
  Instant now;  // The turn's time, less any time for which this process was frozen.
  WallTime wall_time{};
  Membership membership{options};
  ClientPorts client_ports;
  Effects effects;
  std::string rebuild_reason;  // Why the replica was last emptied.
  Metrics metrics;
  ClusterId cluster{};  // Updated at the start, and whenever the server begins to serve.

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
  // Asks the driver for a turn no later than `deadline`. The next turn forgets the request.
  void wake_by(Instant deadline) { effects.next_turn = std::min(effects.next_turn, deadline); }
};

}  // namespace covey::server
