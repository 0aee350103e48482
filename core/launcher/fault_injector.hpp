#pragma once

#include <unordered_map>
#include <vector>

#include "core/launcher/control.hpp"
#include "core/runtime/server/loop.hpp"
#include "core/runtime/server/replica_decorator.hpp"

namespace covey::launcher {

// Injects partitions and lost replies into the connections of one server.
class FaultInjector : public runtime::ReplicaDecorator {
 public:
  explicit FaultInjector(runtime::Loop& loop) : loop_(loop) {}

  // From now on the server reads nothing from these peers and sessions, and they hear nothing from
  // it, not even a close. As with TCP, what was held back arrives once they are no longer cut off.
  void set_partition(control::Partition partition);
  // Closes the session's connection in place of its next reply. Returns false if the session is not
  // connected to this server.
  bool drop_next_reply(SessionId session);

  bool wants_input(ConnectionId id) override;
  void receive(ConnectionId id, BytesView bytes) override;
  BytesView output(ConnectionId id) override;
  bool sent(ConnectionId id, std::size_t bytes) override;
  // Whether the connection is cut off or severed.
  bool is_blocked(ConnectionId id) override;
  void rewrite(server::Effects& effects) override;

 private:
  // A connection is listed from its dial, or from its first input.
  struct Connection {
    // These are remembered, because the replica forgets a connection before its socket is closed.
    ServerId peer = kNoServer;
    SessionId session{};
    Bytes first_input;  // Only the bytes up to the end of the session id are kept.
    bool is_mid_frame = false;
    bool drops_next_reply = false;
    bool is_severed = false;  // A reply has been dropped, and nothing more may pass.
  };

  // Whether the partition separates this server from the connection's peer or session.
  bool is_cut_off(ConnectionId id);

  runtime::Loop& loop_;
  control::Partition partition_;
  bool has_partition_changed_ = false;
  std::unordered_map<ConnectionId, Connection> connections_;
  std::vector<server::Dial> held_dials_;
  std::vector<ConnectionId> held_closes_;
};

}  // namespace covey::launcher
