#pragma once

#include "core/base/codec.hpp"
#include "core/server/clients/watches.hpp"
#include "core/tree/tree.hpp"

namespace covey::server {

// An internal result. Not every client knows this code, so Connection sends bad_arguments instead.
inline constexpr protocol::Error kTooManyWatches = protocol::Error::quota_exceeded;

// Answers, for one connection, the requests that need only this server's own copy of the tree.
// Their work is counted in the tree.
struct Reads {
  const tree::Tree& tree;
  Watches& watches;
  ConnectionId connection;
  SessionId session;
  tree::Identities caller;

  // Whether the read may list so many names that prepare() may need several turns.
  [[nodiscard]] static bool may_pause(const tree::Tree& tree, protocol::Opcode opcode,
                                      BytesView request);
  // Works for about `budget` on the lists that the read needs, and returns whether it is ready.
  // answer() is correct without this, but may then take long.
  [[nodiscard]] static bool prepare(const tree::Tree& tree, SessionId session,
                                    protocol::Opcode opcode, BytesView request, Work budget);
  // Returns false if the reply might be much larger than `bytes`. The work is bounded by `bytes`.
  [[nodiscard]] static bool fits_in(std::size_t bytes, const tree::Tree& tree,
                                    protocol::Opcode opcode, BytesView request);
  // Appends the reply's body. After an error, the caller must discard what was written.
  protocol::Error answer(protocol::Opcode opcode, Reader& request, Bytes& output) const;
};

}  // namespace covey::server
