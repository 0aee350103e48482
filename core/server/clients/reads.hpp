#pragma once

#include "core/base/codec.hpp"
#include "core/server/clients/child_list_cache.hpp"
#include "core/server/clients/watches.hpp"
#include "core/tree/tree.hpp"

namespace covey::server {

// An internal result. Not every client knows this code, so Connection sends bad_arguments instead.
inline constexpr protocol::Error kTooManyWatches = protocol::Error::quota_exceeded;

// Answers, for one connection, the requests that need only this server's own copy of the tree.
struct Reads {
  const tree::Tree& tree;
  ChildListCache& child_lists;
  Watches& watches;
  ConnectionId connection;
  SessionId session;
  tree::Identities caller;
  // Counts the nodes and ACL entries visited, which a reply's size may not show.
  std::size_t& effort;

  // Returns false if the reply might be much larger than `bytes`. The work is bounded by `bytes`.
  [[nodiscard]] static bool fits_in(std::size_t bytes, const tree::Tree& tree,
                                    protocol::Opcode opcode, BytesView request);
  // Writes the reply's body. After an error, the caller must discard what was written.
  protocol::Error answer(protocol::Opcode opcode, Reader& request, Writer& reply) const;
};

}  // namespace covey::server
