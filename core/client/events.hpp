#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "core/base/ids.hpp"
#include "core/base/time.hpp"
#include "core/client/status.hpp"

namespace covey::client {

enum class WatcherId : std::uint64_t {};

// These numbers are part of the C ABI. The first four are also ZooKeeper's.
enum class EventType : std::int32_t {
  created = 1,
  deleted = 2,
  data_changed = 3,
  children_changed = 4,
  // The watch has been restored after a reconnect, and changes may have been missed. This event
  // ends a one-shot watch.
  read_again = 5,
};

struct WatchEvent {
  EventType type;
  std::string_view path;  // The path is valid only during the callback.
};

using WatchHandler = std::function<void(const WatchEvent&)>;

// These numbers are part of the C ABI.
enum class State : std::int32_t {
  connecting = 0,  // There has been no session yet.
  connected = 1,
  suspended = 2,  // The client is between connections. The session is certainly still alive.
  // The session's deadline has passed on the client's clock, so its holds are lost. The session may
  // still turn out to be alive.
  lost = 3,
  expired = 4,       // The servers have ended the session. A new one is being opened.
  history_lost = 5,  // The cluster is behind what this client has seen. Calls fail meanwhile.
  closed = 6,        // close() has finished, or the servers refused our credentials. This is final.
  // A server without a quorum answers reads from its last known state. That server cannot tell
  // whether the session has ended, so holds are lost. This needs Options::allow_read_only.
  read_only = 7,
};

struct Session {
  State state = State::connecting;
  Outcome reason;  // This says why the state is not `connected`.
  SessionId id{};  // `id` is zero while there is no session.
  Milliseconds timeout{0};
  bool exactly_once = false;  // The latest server supports Covey's extensions.
};

// Is called on each change of state.
using SessionHandler = std::function<void(const Session&)>;

}  // namespace covey::client
