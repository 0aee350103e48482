#pragma once

// The parts of the four-letter words that list connections, watches and sessions.

#include <span>
#include <string>
#include <string_view>

#include "core/server/report.hpp"

namespace covey::admin {

Endpoint endpoint_of(const server::ConnectionReport& connection);

// Quotes and escapes a value that has a control character, so it cannot forge a line or a column.
std::string on_one_line(std::string_view value);

// Returns a line for each connection, and then a blank line.
std::string list_connections(std::span<const server::ConnectionReport> connections,
                             bool with_sessions);

std::string count_watches(std::span<const server::WatchReport> watches);
std::string list_watches_by_session(std::span<const server::WatchReport> watches);
std::string list_watches_by_path(std::span<const server::WatchReport> watches);

std::string list_sessions(std::span<const server::SessionReport> sessions,
                          std::span<const server::ConnectionReport> connections);

}  // namespace covey::admin
