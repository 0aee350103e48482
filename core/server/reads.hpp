#pragma once

#include "core/server/listings.hpp"
#include "core/server/watches.hpp"
#include "core/tree/cluster_facts.hpp"
#include "core/tree/tree.hpp"
#include "core/wire/codec.hpp"

namespace covey::server {

// Never sent: not every client knows this code.
inline constexpr wire::Error kTooManyWatches = wire::Error::quota_exceeded;

// Answers, for one connection, the requests that need only this server's own copy of the tree.
struct Reads {
  const tree::Tree& tree;
  ChildListCache& child_lists;
  Watches& watches;
  ConnectionId connection;
  SessionId session;
  tree::Identities caller;
  std::size_t&
      effort;  // Counts the nodes and ACL entries visited, which a reply's size may not show.

  [[nodiscard]] static bool handles(wire::Opcode opcode);
  [[nodiscard]] static bool restores_watches(wire::Opcode opcode) {
    return opcode == wire::Opcode::set_watches || opcode == wire::Opcode::set_watches2;
  }
  // False if the reply might be much larger. The work is bounded by `bytes`.
  [[nodiscard]] static bool fits_in(std::size_t bytes, const tree::Tree& tree, wire::Opcode opcode,
                                    BytesView request);
  // What it writes to `reply` counts only if it returns ok.
  wire::Error answer(wire::Opcode opcode, wire::Reader& request, wire::Writer& reply) const;
  // Writes a frame for each event that the client has missed. A client with extensions is also told
  // to read again where the tree cannot show whether it has missed one.
  wire::Error restore_watches(wire::Opcode opcode, wire::Reader& request, wire::Writer& events,
                              const tree::ClusterMetadata& cluster, bool extended) const;
};

void write_event(wire::Writer& out, Zxid zxid, wire::EventType type, BytesView path);

}  // namespace covey::server
