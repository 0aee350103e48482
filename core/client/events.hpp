#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "core/base/ids.hpp"
#include "core/base/time.hpp"
#include "core/client/status.hpp"

namespace covey::client {

enum class WatcherId : std::uint64_t {};

// These numbers are the C ABI's; the first four are also ZooKeeper's.
enum class EventType : std::int32_t {
  created = 1,
  deleted = 2,
  data_changed = 3,
  children_changed = 4,
  // A watch is back after a reconnect, and changes may have been missed. It ends a one-shot watch.
  read_again = 5,
};

struct WatchEvent {
  EventType type;
  std::string_view path;  // Valid during the callback.
};

using WatchHandler = std::function<void(const WatchEvent&)>;

// These numbers are the C ABI's.
enum class State : std::int32_t {
  connecting = 0,  // There has been no session yet.
  connected = 1,
  suspended = 2,  // Between connections. The session is certainly still alive.
  // The local deadline has passed, so holds are lost. The session may yet turn out to be alive.
  lost = 3,
  expired = 4,       // The servers have ended the session. A new one is being opened.
  history_lost = 5,  // The cluster is behind what this client has seen. Calls fail while it is.
  closed = 6,        // Final: close() has finished, or the servers refused our credentials.
  // A server without a quorum answers reads, from what it last knew. It knows nothing of the
  // session, which may have ended, so holds are lost. Only with Options::allow_read_only.
  read_only = 7,
};

struct Session {
  State state = State::connecting;
  Outcome reason;  // Why the state is not `connected`.
  SessionId id{};  // Zero while there is none.
  Milliseconds timeout{0};
  bool exactly_once = false;  // The latest server spoke Covey's extensions.
};

// Called on each change of state.
using SessionHandler = std::function<void(const Session&)>;

}  // namespace covey::client
