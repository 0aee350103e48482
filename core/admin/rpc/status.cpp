#include "core/admin/rpc/status.hpp"

#include "core/base/feature_level.hpp"
#include "core/base/version.hpp"

namespace covey::admin {

protocol::ServerStatus status_of(const server::Replica& replica, const config::Config& config) {
  const server::Report report = replica.report();
  protocol::ServerStatus status = static_cast<const protocol::ServerStatus&>(report);
  status.release = covey_version();
  status.newest_feature_level = kNewestFeatureLevel;
  status.members = to_string(replica.ensemble());
  status.configured_members = to_string(config.options.ensemble);
  for (const server::PeerReport& peer : replica.peers()) {
    status.peers.push_back(
        {peer.id, peer.ports.plain, peer.ports.secure, peer.synced, peer.lag.value_or(0)});
    if (peer.lag) {
      status.peer_lags.push_back(
          {peer.id, static_cast<std::uint64_t>(peer.lag_time / Milliseconds{1})});
    }
  }
  return status;
}

}  // namespace covey::admin
