#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "core/base/ids.hpp"
#include "tests/sim/world/client_process.hpp"
#include "tests/sim/world/server_process.hpp"
#include "tests/sim/world/timeline.hpp"

namespace covey::sim {

// Checks the safety properties that hold between replicas, after each turn of each server: one
// leader per epoch, leader completeness, equal state at equal zxids, and bounded staleness.
class InvariantChecker {
 public:
  explicit InvariantChecker(Timeline& timeline) : timeline_(&timeline) {}

  void inspect(const ServerProcess& server);

  // Checks that a state which the server served at the given time was recent enough.
  void check_staleness(const ServerProcess& server, Zxid state, Duration served_at) const;

  // Also checks that no session ends while one of these clients has been promised that it is alive.
  // That holds only if nothing calls ServerProcess::expire(), or calls Client::close() directly.
  void check_sessions_of(const std::deque<ClientProcess>& clients) { clients_ = &clients; }
  void stop_checking_sessions() { clients_ = nullptr; }

  // Skips a server whose data comes from another history.
  void ignore(const ServerProcess& server) { seen_[server.id()].ignored = true; }
  void stop_ignoring(const ServerProcess& server) { seen_[server.id()] = {}; }
  // Call this after a forced recovery, which may drop committed writes.
  void forget_history() {
    applied_anywhere_.clear();
    commits_.clear();
  }

  // Counts the epochs that have had a serving leader, less the first.
  [[nodiscard]] std::uint64_t leader_changes() const;
  // Counts how often a server that had served began to rebuild itself.
  [[nodiscard]] std::uint64_t rebuilds() const { return rebuilds_; }
  [[nodiscard]] bool has_served(ServerId server) const;

 private:
  struct LastSeen {
    std::uint64_t incarnation = 0;
    server::Mode mode{};
    Zxid applied{};
    bool rebuilding = false;
    bool has_served = false;
    bool ignored = false;
    std::size_t sessions = 0;
  };
  struct EpochLeader {
    ServerId leader;
    std::uint64_t incarnation;
    Zxid applied_at_start;  // Its last applied zxid when it began to serve.
  };
  struct Fingerprint {
    std::uint64_t value;
    ServerId first_server;
  };
  struct Commit {
    Zxid zxid;
    Duration time;  // When the first server served it.
  };
  using Fingerprints = boost::unordered_flat_map<Zxid, Fingerprint>;  // It is never iterated.

  void check_leader(const ServerProcess& server);
  void check_leader_completeness(Zxid applied, Epoch epoch) const;
  void check_sessions(const ServerProcess& server);
  void check_state(const ServerProcess& server, const LastSeen& seen);
  void compare(const ServerProcess& server, Fingerprints& known, std::uint64_t value,
               std::string_view what);

  Timeline* timeline_;
  std::map<ServerId, LastSeen> seen_;
  std::map<Epoch, EpochLeader> epoch_leaders_;
  std::map<Epoch, Zxid> applied_anywhere_;  // The highest applied zxid of each epoch.
  std::vector<Commit> commits_;             // They are in order.
  Fingerprints digests_;
  Fingerprints session_tables_;
  Fingerprints whole_states_;
  bool any_has_diverged_ = false;
  const std::deque<ClientProcess>* clients_ = nullptr;
  std::map<SessionId, Zxid> sessions_alive_at_;
  std::uint64_t rebuilds_ = 0;
};

}  // namespace covey::sim
