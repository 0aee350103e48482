#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <map>

#include "core/base/ids.hpp"
#include "tests/sim/world/client_process.hpp"
#include "tests/sim/world/server_process.hpp"
#include "tests/sim/world/timeline.hpp"

namespace covey::sim {

// Checks, after each turn of each server, what must hold between replicas.
class Referee {
 public:
  explicit Referee(Timeline& timeline) : timeline_(&timeline) {}

  void inspect(const ServerProcess& server);

  // Also check that no session ends while one of these clients counts on it. That holds only where
  // nothing calls ServerProcess::expire() or Client::close() behind a ClientProcess's back.
  void guard_sessions(const std::deque<ClientProcess>& clients) { clients_ = &clients; }
  void unguard_sessions() { clients_ = nullptr; }

  // For a server whose data comes from elsewhere.
  void ignore(const ServerProcess& server) { seen_[server.id()].ignored = true; }
  void heed(const ServerProcess& server) { seen_[server.id()] = {}; }
  // After a forced recovery, which may drop committed writes.
  void forget_history() { applied_anywhere_.clear(); }

  // Epochs that have had a serving leader, less the first.
  [[nodiscard]] std::uint64_t leader_changes() const;
  // How often a server that had served began to rebuild itself.
  [[nodiscard]] std::uint64_t rebuilds() const { return rebuilds_; }
  [[nodiscard]] bool has_served(ServerId server) const;

 private:
  struct Seen {
    std::uint64_t life = 0;
    server::Mode mode{};
    Zxid applied{};
    bool rebuilding = false;
    bool has_served = false;
    bool ignored = false;
    std::size_t sessions = 0;
  };
  struct Reign {
    ServerId leader;
    std::uint64_t life;
    Zxid inherited;  // All that it had applied when it began to serve.
  };
  struct Fingerprint {
    std::uint64_t value;
    ServerId witness;
  };
  using Fingerprints = boost::unordered_flat_map<Zxid, Fingerprint>;  // Never iterated.

  void check_leader(const ServerProcess& server);
  void check_inheritance(Zxid applied, Epoch epoch) const;
  void check_sessions(const ServerProcess& server);
  void check_state(const ServerProcess& server, const Seen& seen);
  void compare(const ServerProcess& server, Fingerprints& known, std::uint64_t value,
               std::string_view what);

  Timeline* timeline_;
  std::map<ServerId, Seen> seen_;
  std::map<Epoch, Reign> reigns_;
  std::map<Epoch, Zxid> applied_anywhere_;  // The highest of each epoch.
  Fingerprints digests_;
  Fingerprints session_tables_;
  Fingerprints whole_states_;
  bool any_was_altered_ = false;
  const std::deque<ClientProcess>* clients_ = nullptr;
  std::map<SessionId, Zxid> sessions_alive_at_;
  std::uint64_t rebuilds_ = 0;
};

}  // namespace covey::sim
