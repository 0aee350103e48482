#include "core/admin/rpc/status.hpp"

#include <utility>

#include "core/base/feature_level.hpp"
#include "core/base/version.hpp"

namespace covey::admin {
namespace {

protocol::Role role_of(server::Mode mode) {
  switch (mode) {
    case server::Mode::standalone: return protocol::Role::standalone;
    case server::Mode::leader: return protocol::Role::leader;
    case server::Mode::follower: return protocol::Role::follower;
    case server::Mode::observer: return protocol::Role::observer;
    case server::Mode::read_only: return protocol::Role::read_only;
    default: return protocol::Role::looking;
  }
}

}  // namespace

protocol::ServerStatus status_of(const server::Replica& replica, const config::Config& config) {
  const server::Report report = replica.report();
  server::Diagnosis diagnosis = replica.diagnosis();
  protocol::ServerStatus status{
      .release = std::string{covey_version()},
      .cluster = report.cluster,
      .id = config.options.id,
      .role = role_of(report.mode),
      .leader = report.leader,
      .epoch = report.epoch,
      .applied = report.applied,
      .rebuilding = report.rebuilding,
      .nodes = report.nodes,
      .connections = report.connections,
      .members = to_string(replica.ensemble()),
      .client_port = config.tls_only ? std::uint16_t{0} : config.client_port,
      .secure_client_port = config.secure_client_port.value_or(0),
      .feature_level = report.feature_level,
      .newest_feature_level = kNewestFeatureLevel,
      .configured_members = to_string(config.options.ensemble),
      .awaits_lost_sessions = report.awaits_lost_sessions,
      .rebuild_reason = std::move(diagnosis.rebuild_reason),
      .history_conflict = std::move(diagnosis.history_conflict),
      .no_leader_reason = std::move(diagnosis.leaderless_reason),
  };
  for (const server::PeerReport& peer : replica.peers()) {
    status.peers.push_back(
        {peer.id, peer.ports.plain, peer.ports.secure, peer.synced, peer.lag.value_or(0)});
  }
  return status;
}

}  // namespace covey::admin
