#include "core/admin/monitor/listings.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/admin/monitor/metrics.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/protocol/opcodes.hpp"

namespace covey::admin {
namespace {

using server::ConnectionReport;
using server::WatchReport;

// Tools tell a path from a session id by its leading slash, so a path without one is quoted.
std::string shown_path(std::string_view path) {
  return path.starts_with('/') ? on_one_line(path) : printable(path);
}

std::string address_of(const ConnectionReport& connection) {
  return '/' + to_string(endpoint_of(connection));
}

std::string session_fields(const ConnectionReport& connection) {
  const server::LastReply& last = connection.last_reply;
  const server::LatencyStats& latency = connection.traffic.latency;
  const std::int64_t samples =
      std::max<std::int64_t>(static_cast<std::int64_t>(latency.samples), 1);
  return text(
      ",sid={},lop={},est={},to={},lcxid={:#x},lzxid={:#x},lresp={},llat={},minlat={},avglat={},"
      "maxlat={}",
      hex_of(connection.session), protocol::info_of(last.opcode).short_name,
      raw(connection.established), connection.timeout.count(), static_cast<std::uint32_t>(last.xid),
      raw(last.zxid), raw(last.time), whole_ms(last.latency), whole_ms(latency.min),
      whole_ms(latency.total) / samples, whole_ms(latency.max));
}

using Outline = std::map<std::string, std::set<std::string>>;

std::string indented(const Outline& outline) {
  std::string lines;
  for (const auto& [heading, items] : outline) {
    lines += heading + '\n';
    for (const std::string& item : items) {
      lines += text("\t{}\n", item);
    }
  }
  return lines;
}

}  // namespace

Endpoint endpoint_of(const ConnectionReport& connection) {
  return {connection.origin.ip_address, connection.origin.port};
}

std::string on_one_line(std::string_view value) {
  const bool is_plain =
      std::ranges::none_of(value, [](unsigned char c) { return c < ' ' || c == 0x7F; });
  return is_plain ? std::string(value) : printable(value);
}

std::string list_connections(std::span<const ConnectionReport> connections, bool with_sessions) {
  std::string lines;
  for (const ConnectionReport& connection : connections) {
    const bool has_session = connection.session != SessionId{};
    lines += text(" {}[{}](queued={},recved={},sent={}{})\n", address_of(connection),
                  has_session ? 1 : 0, connection.outstanding, connection.traffic.received,
                  connection.traffic.sent,
                  with_sessions && has_session ? session_fields(connection) : "");
  }
  return lines + '\n';
}

std::string count_watches(std::span<const WatchReport> watches) {
  std::set<SessionId> sessions;
  std::set<std::string_view> paths;
  for (const auto& [session, path] : watches) {
    sessions.insert(session);
    paths.insert(path);
  }
  return text("{} connections watching {} paths\nTotal watches:{}\n", sessions.size(), paths.size(),
              watches.size());
}

std::string list_watches_by_session(std::span<const WatchReport> watches) {
  Outline outline;
  for (const auto& [session, path] : watches) {
    outline[hex_of(session)].insert(shown_path(path));
  }
  return indented(outline) + '\n';
}

std::string list_watches_by_path(std::span<const WatchReport> watches) {
  Outline outline;
  for (const auto& [session, path] : watches) {
    outline[shown_path(path)].insert(hex_of(session));
  }
  return indented(outline) + '\n';
}

std::string list_sessions(std::span<const server::SessionReport> sessions,
                          std::span<const ConnectionReport> connections) {
  std::string lines = text("SessionTracker dump:\nGlobal Sessions({}):\n", sessions.size());
  Outline owners;
  for (const auto& [id, timeout, ephemerals] : sessions) {
    lines += text("{}\t{}ms\n", hex_of(id), timeout.count());
    for (const std::string& path : ephemerals) {
      owners[hex_of(id) + ':'].insert(shown_path(path));
    }
  }
  lines += text("ephemeral nodes dump:\nSessions with Ephemerals ({}):\n{}Connections dump:\n",
                owners.size(), indented(owners));
  for (const ConnectionReport& connection : connections) {
    lines += text("\tip: {} sessionId: {}\n", address_of(connection), hex_of(connection.session));
  }
  return lines;
}

}  // namespace covey::admin
