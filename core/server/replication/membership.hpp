#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/server/options.hpp"
#include "core/tree/state.hpp"
#include "core/zab/history.hpp"

namespace covey::server {

struct PeerAddresses {
  // The address from zoo.cfg and the stored one are tried in turn, since either may be out of date.
  std::vector<Endpoint> endpoints;
  bool is_member = false;
};

// Decides which members are in force. There are two lists: the configured one, from the server.N
// lines of zoo.cfg, and the stored one, in /zookeeper/config. The first leader stores its
// configured list. With reconfig enabled, the stored list then wins. Without it, the configured
// list wins, but may change only addresses and observers.
class Membership {
 public:
  explicit Membership(const Options& options) : options_(options), configured_(options.ensemble) {}

  [[nodiscard]] protocol::Ensemble in_force(const tree::State& state) const;
  // Returns the stored voters, or the configured voters if none are stored yet.
  [[nodiscard]] zab::VoterConfig voter_config(const tree::State& state) const;
  // Returns an empty log that follows `state`.
  [[nodiscard]] zab::History empty_history(const tree::State& state) const;
  // Whether zoo.cfg tries to change the voters that the log records, which only reconfig may do.
  [[nodiscard]] bool conflicts_with(const zab::History& history) const;

  // Returns every server that this one dials. With reconfig that includes former members. They are
  // a way back to the cluster, and they must hear from it before they bootstrap another.
  [[nodiscard]] std::map<ServerId, PeerAddresses> peers(const tree::State& state,
                                                        const zab::History& history) const;

  // Returns the list that a new leader must store, if the stored list is missing or out of date.
  [[nodiscard]] std::optional<protocol::Ensemble> list_to_store(const tree::State& state) const;
  // Returns the stored list with this server's configured addresses, or nothing if it has them
  // already. `host_by_peers` replaces a wildcard host.
  [[nodiscard]] std::optional<protocol::Ensemble> with_own_addresses(
      const tree::State& state, const std::string& host_by_peers) const;

  // In containers a server's own line often says 0.0.0.0, which must never be stored. The host that
  // a peer has configured for this server replaces it.
  void learn_own_host(BytesView host_by_peer);

 private:
  [[nodiscard]] bool is_in_force(const protocol::Ensemble& stored) const {
    return options_.policy.reconfig && !stored.members.empty();
  }

  const Options& options_;
  protocol::Ensemble configured_;  // options_.ensemble, as changed by learn_own_host().
};

}  // namespace covey::server
