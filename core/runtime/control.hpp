#pragma once

// What a launcher and its servers say over their inherited socket, one message to a packet.
// No network port accepts these. Both ends come from one build.

#include <cstddef>
#include <cstdint>
#include <variant>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/base/ids.hpp"
#include "core/base/limits.hpp"
#include "core/server/report.hpp"

namespace covey::runtime::control {

inline constexpr std::size_t kMaxMessageBytes = 64 * kKiB;

// Answered once the server has caught up with a leader that a quorum confirms.
struct Sync {};
struct Status {};
// Answered like Sync. `found` says that the session still lives.
struct Expire {
  SessionId session;
};
// `found` says that the session is connected to this server.
struct DropReply {
  SessionId session;
};
// Everyone that this server can no longer reach. It replaces the last Cut.
struct Partition {
  std::vector<ServerId> peers;
  std::vector<SessionId> sessions;
};
// A temporary directory, to remove if the launcher dies without doing so. It gets no answer.
struct RemoveOnExit {
  Bytes directory;
};

using Command = std::variant<Sync, Status, Expire, DropReply, Partition, RemoveOnExit>;

struct Request {
  std::uint64_t token;
  Command command;
};

struct Reply {
  std::uint64_t token;
  server::Mode mode;
  ServerId leader;
  Zxid applied;
  std::uint64_t fingerprint;  // Only for Status.
  bool found;
};

}  // namespace covey::runtime::control
