#pragma once

#include <cstddef>

#include "core/base/bytes.hpp"
#include "core/server/effects.hpp"

namespace covey::runtime {

// Stands between a replica and its sockets, and may hold back or drop what passes. Only a server
// that a launcher has started has one, to inject faults.
class ReplicaDecorator {
 public:
  virtual ~ReplicaDecorator() = default;

  // These stand in for the functions of server::Replica with the same names.
  [[nodiscard]] virtual bool wants_input(ConnectionId id) = 0;
  virtual void receive(ConnectionId id, BytesView bytes) = 0;
  [[nodiscard]] virtual BytesView output(ConnectionId id) = 0;
  [[nodiscard]] virtual bool sent(ConnectionId id, std::size_t bytes) = 0;

  // Whether nothing may be sent on the connection, not even the driver's own keepalives.
  [[nodiscard]] virtual bool is_blocked(ConnectionId id) = 0;

  // Sees the effects of each turn before they are performed.
  virtual void rewrite(server::Effects& effects) = 0;
};

}  // namespace covey::runtime
