#pragma once

// Reads a replica's connections, sessions, ephemeral nodes and watches, one page at a time. The
// replica may run turns between two pages. An entry that exists all the while is listed exactly
// once, and any other entry may be missed.

#include <stdexcept>
#include <string>
#include <vector>

#include "core/admin/generator.hpp"
#include "core/server/report.hpp"

namespace covey::server {
class Replica;
}  // namespace covey::server

namespace covey::admin {

// A page takes a bounded time to read, and may be empty.
template <typename Entry>
using Pages = Generator<std::vector<Entry>>;

// A key with some of its items, and at least one. The next group may go on with the same key.
template <typename Key, typename Item>
struct Group {
  Key key;
  std::vector<Item> items;
};
using PathsOfSession = Group<SessionId, std::string>;
using SessionsOfPath = Group<std::string, SessionId>;

struct SessionTimeout {
  SessionId id;
  Milliseconds timeout;
};

// The replica has replaced its whole tree, so a list of nodes has lost its place.
class TreeReplaced : public std::runtime_error {
 public:
  TreeReplaced() : std::runtime_error("the tree was replaced while it was being listed") {}
};

// The replica must outlive the results.
Pages<server::ConnectionReport> page_connections(const server::Replica& replica);
Pages<SessionTimeout> page_sessions(const server::Replica& replica);
// Reading a page may throw TreeReplaced.
Pages<PathsOfSession> page_ephemerals(const server::Replica& replica);
Pages<PathsOfSession> page_watches_by_session(const server::Replica& replica);
Pages<SessionsOfPath> page_watches_by_path(const server::Replica& replica);

}  // namespace covey::admin
