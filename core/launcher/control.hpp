#pragma once

// The messages between a launcher and a server that it has started. They pass over an inherited
// socket, one to a packet, and no network port accepts them. Both ends come from the same build.

#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/ids.hpp"
#include "core/base/limits.hpp"
#include "core/server/report.hpp"

namespace covey::launcher::control {

inline constexpr std::size_t kMaxMessageBytes = 64 * kKiB;

// The server replies once it has caught up with a leader that a quorum confirms.
struct Sync {};
struct Status {};
// The server replies at once. Unlike Status, this does not walk the tree for its fingerprint.
struct Ping {};
// The server replies as to Sync. Reply::found says that the session is still alive.
struct Expire {
  SessionId session;
};
// Reply::found says that the session is connected to this server.
struct DropReply {
  SessionId session;
};
// Lists everyone that this server can no longer reach. It replaces the previous Partition, and gets
// no reply.
struct Partition {
  std::vector<ServerId> peers;
  std::vector<SessionId> sessions;
};
// Names a temporary directory, which the server removes if the launcher dies. It gets no reply.
struct RemoveOnExit {
  Bytes directory;
};

using Command = std::variant<Sync, Status, Ping, Expire, DropReply, Partition, RemoveOnExit>;

struct Request {
  std::uint64_t token;
  Command command;
};

struct Reply {
  std::uint64_t token;
  server::Mode mode;
  ServerId leader;
  Zxid applied;
  std::uint64_t fingerprint;  // Only the reply to Status has one.
  bool found;
};

}  // namespace covey::launcher::control
