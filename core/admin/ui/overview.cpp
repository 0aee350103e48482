#include "core/admin/ui/overview.hpp"

#include <algorithm>

#include "core/admin/monitor/metrics.hpp"
#include "core/base/version.hpp"

namespace covey::admin {
namespace {

// Only a leader knows which members are in sync, and how far each one lags.
Json members_of(const ServerInfo& info, const server::Report& report) {
  const ServerId own = info.config().options.id;
  const std::vector<server::PeerReport> peers = info.peers();
  protocol::Ensemble ensemble = info.ensemble();
  if (ensemble.members.empty()) {
    const auto port = info.config().tls_only ? report.secure_client_port : report.client_port;
    ensemble.put({own, {info.platform().host_name, port}});
  }
  const bool leads = report.mode == server::Mode::leader || (report.stale && report.leader == own);
  JsonArray members;
  for (const protocol::Member& member : ensemble.members) {
    const auto found = std::ranges::find(peers, member.id, &server::PeerReport::id);
    const server::PeerReport peer = found == peers.end() ? server::PeerReport{member.id} : *found;
    members.push_back(JsonObject{
        {"id", raw(member.id)},
        {"address", to_string(member.quorum)},
        {"observer", member.observer},
        {"linked", member.id == own || peer.connected},
        {"synced", leads ? Json(peer.synced) : Json()},
        {"lag", json_or_null(peer.lag)},
        {"lag_ms", peer.lag ? Json(whole_ms(peer.lag_time)) : Json()},
    });
  }
  return members;
}

}  // namespace

Json overview_of(const ServerInfo& info, const ChartHistory& history) {
  const config::Config& config = info.config();
  const server::Report report = info.report();
  return JsonObject{
      {"id", raw(config.options.id)},
      {"version", covey_version()},
      {"time", raw(info.time())},
      {"uptime", whole_ms(info.uptime())},
      {"mode", name_of(report.mode)},
      {"rebuilding", report.rebuilding},
      {"stale", report.stale},
      {"leader", has_leader(report) ? Json(raw(report.leader)) : Json()},
      {"zxid", hex_of(report.applied)},
      {"nodes", report.nodes},
      {"data_bytes", report.data_bytes},
      {"sessions", report.sessions},
      {"connections", report.connections},
      {"watches", report.watches},
      {"disk_free", std::min(info.disk_space(config.data_directory).free_bytes,
                             info.disk_space(config.log_directory).free_bytes)},
      {"members", members_of(info, report)},
      {"history", history.json()},
  };
}

}  // namespace covey::admin
