#pragma once

// The parts of the four-letter words that list connections, watches and sessions.

#include <string>
#include <string_view>
#include <utility>

#include "core/admin/server_info.hpp"

namespace covey::admin {

Endpoint endpoint_of(const server::ConnectionReport& connection);

// Quotes and escapes a value that has a control character, so it cannot forge a line or a column.
std::string on_one_line(std::string_view value);

// Returns the text that `format` gives for each entry, with the separator between them.
template <typename Entry, typename Format>
Listing join_pages(Pages<Entry> pages, Format format, const char* separator = "") {
  const char* before = "";
  while (const auto page = pages.next()) {
    std::string piece;
    for (const Entry& entry : *page) {
      piece.append(std::exchange(before, separator)).append(format(entry));
    }
    co_yield std::move(piece);
  }
}

// Returns a line for each connection, and then a blank line.
Listing list_connections(const ServerInfo& info, bool with_sessions);
Listing list_watches_by_session(const ServerInfo& info);
Listing list_watches_by_path(const ServerInfo& info);
// Returns the sessions, their ephemeral nodes and the connections.
Listing list_sessions(const ServerInfo& info);

}  // namespace covey::admin
