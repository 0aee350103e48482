#include "core/admin/monitor/listings.hpp"

#include <algorithm>
#include <optional>

#include "core/admin/monitor/metrics.hpp"
#include "core/base/json.hpp"
#include "core/base/text.hpp"
#include "core/protocol/opcodes.hpp"
#include "core/tree/tree.hpp"

namespace covey::admin {
namespace {

using server::ConnectionReport;

// Tools tell a path from a session id by its leading slash, so a path without one is quoted.
std::string shown(std::string_view path) {
  return path.starts_with('/') ? on_one_line(path) : printable(path);
}

std::string shown(SessionId session) {
  return hex_of(session);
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

std::string connection_line(const ConnectionReport& connection, bool with_session) {
  const bool has_session = connection.session != SessionId{};
  return text(" {}[{}](queued={},recved={},sent={}{})\n", address_of(connection),
              has_session ? 1 : 0, connection.outstanding, connection.traffic.received,
              connection.traffic.sent,
              with_session && has_session ? session_fields(connection) : "");
}

std::string timeout_line(const SessionTimeout& session) {
  return text("{}\t{}ms\n", hex_of(session.id), session.timeout.count());
}

std::string session_line(const ConnectionReport& connection) {
  return text("\tip: {} sessionId: {}\n", address_of(connection), hex_of(connection.session));
}

// Each key is a heading, and its items are indented below it.
template <typename Key, typename Item>
Listing outline_of(Pages<Group<Key, Item>> pages, std::string_view after_heading) {
  return join_pages(std::move(pages), [after_heading, last = std::optional<Key>()](
                                          const Group<Key, Item>& group) mutable {
    std::string lines =
        std::exchange(last, group.key) == group.key ? "" : shown(group.key).append(after_heading);
    for (const Item& item : group.items) {
      lines.append("\t").append(shown(item)) += '\n';
    }
    return lines;
  });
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

Listing list_connections(const ServerInfo& info, bool with_sessions) {
  const auto format = [with_sessions](const ConnectionReport& connection) {
    return connection_line(connection, with_sessions);
  };
  co_yield join_pages(info.connections(), format);
  co_yield "\n";
}

Listing list_watches_by_session(const ServerInfo& info) {
  co_yield outline_of(info.watches_by_session(), "\n");
  co_yield "\n";
}

Listing list_watches_by_path(const ServerInfo& info) {
  co_yield outline_of(info.watches_by_path(), "\n");
  co_yield "\n";
}

Listing list_sessions(const ServerInfo& info) {
  co_yield text("SessionTracker dump:\nGlobal Sessions({}):\n", info.report().sessions);
  co_yield join_pages(info.sessions(), timeout_line);
  co_yield text("ephemeral nodes dump:\nSessions with Ephemerals ({}):\n",
                info.tree().ephemeral_owner_count());
  co_yield outline_of(info.ephemerals(), ":\n");
  co_yield "Connections dump:\n";
  co_yield join_pages(info.connections(), session_line);
}

}  // namespace covey::admin
