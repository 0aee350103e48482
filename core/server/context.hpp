#pragma once

#include <algorithm>
#include <memory>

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
  Instant now;  // It leaves out any time for which this process was frozen.
  WallTime wall_time{};
  Membership membership{options};
  ClientPorts client_ports = options.client_ports;
  Effects effects;
  Metrics metrics;
  ClusterId cluster{};  // It is updated at the start, and whenever the server begins to serve.

  [[nodiscard]] const Logger& logger() const { return environment.logger; }
  [[nodiscard]] storage::Directories directories() const { return environment.directories(); }
  [[nodiscard]] ClusterId cluster_for_clients() const {
    return state->cluster().origin_or(cluster);
  }
  void wake_by(Instant deadline) { effects.next_turn = std::min(effects.next_turn, deadline); }
};

}  // namespace covey::server
