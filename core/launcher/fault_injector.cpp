#include "core/launcher/fault_injector.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/base/byte_queue.hpp"
#include "core/base/codec.hpp"

namespace covey::launcher {
namespace {

// In a ConnectRequest, the session follows the length, version, last zxid and timeout.
constexpr std::size_t kSessionOffset = 20;
constexpr std::size_t kSessionEnd = kSessionOffset + sizeof(SessionId);

// Returns the offset of the first reply to a request, behind any watch events and ping replies.
std::optional<std::size_t> first_reply_in(BytesView frames) {
  BytesView rest = frames;
  while (const auto frame = take_frame(rest)) {
    if (const auto xid = decode<std::int32_t>(*frame); xid > 0) {
      return frames.size() - rest.size() - frame->size() - kLengthBytes;
    }
  }
  return std::nullopt;
}

// Sorts the items of both lists anew: into `held` if `is_held` says so, and otherwise into
// `passed`.
template <typename Item, typename IsHeld>
void hold_back(std::vector<Item>& passed, std::vector<Item>& held, IsHeld is_held) {
  held.insert(held.end(), passed.begin(), passed.end());
  passed.clear();
  for (Item& item : std::exchange(held, {})) {
    (is_held(item) ? held : passed).push_back(std::move(item));
  }
}

}  // namespace

void FaultInjector::set_partition(control::Partition partition) {
  partition_ = std::move(partition);
  has_partition_changed_ = true;
  for (const auto& [id, connection] : connections_) {
    is_cut_off(id);  // The call records the peer or session, while the replica still knows it.
  }
  loop_.request_turn();
}

bool FaultInjector::drop_next_reply(SessionId session) {
  bool found = false;
  for (auto& [id, connection] : connections_) {
    if (!connection.is_severed && loop_.replica().session_of(id) == session) {
      connection.drops_next_reply = found = true;
    }
  }
  return found;
}

bool FaultInjector::wants_input(ConnectionId id) {
  return !is_blocked(id) && loop_.replica().wants_input(id);
}

// A session that is cut off must not be resumed here, so its id is read before the replica has the
// whole ConnectRequest. On other kinds of connection, those bytes match no session.
void FaultInjector::receive(ConnectionId id, BytesView bytes) {
  Connection& connection = connections_[id];
  if (Bytes& start = connection.first_input; start.size() < kSessionEnd) {
    start += bytes.substr(0, kSessionEnd - start.size());
    if (start.size() == kSessionEnd) {
      connection.session = decode<SessionId>(BytesView{start}.substr(kSessionOffset)).value();
      if (std::ranges::count(partition_.sessions, connection.session) > 0) {
        loop_.turn().disconnected(id);
        return;
      }
    }
  }
  loop_.turn().receive(id, bytes);
}

BytesView FaultInjector::output(ConnectionId id) {
  const BytesView bytes = is_blocked(id) ? BytesView{} : loop_.replica().output(id);
  const auto found = connections_.find(id);
  if (found == connections_.end() || !found->second.drops_next_reply ||
      found->second.is_mid_frame) {
    return bytes;
  }
  const auto reply = first_reply_in(bytes);
  if (reply) {
    found->second.is_severed = true;
    net::asio::post(loop_.io(), [this, id] { loop_.turn().disconnected(id); });
  }
  return bytes.substr(0, reply.value_or(bytes.size()));
}

bool FaultInjector::sent(ConnectionId id, std::size_t bytes) {
  const bool is_turn_due = loop_.replica().sent(id, bytes);
  if (const auto found = connections_.find(id); found != connections_.end()) {
    found->second.is_mid_frame = !loop_.replica().output(id).empty();
  }
  return is_turn_due;
}

void FaultInjector::rewrite(server::Effects& effects) {
  for (const server::Dial& dial : effects.dials) {
    connections_[dial.connection].peer = dial.peer;
  }
  hold_back(effects.dials, held_dials_, [this](auto& dial) { return is_cut_off(dial.connection); });
  // A dial that is given up while it is held has no socket, so its close is not held back.
  for (const ConnectionId id : effects.closed) {
    if (std::erase_if(held_dials_, [id](auto& dial) { return dial.connection == id; }) > 0) {
      connections_.erase(id);
    }
  }
  hold_back(effects.closed, held_closes_, [this](ConnectionId id) { return is_cut_off(id); });
  for (const ConnectionId id : effects.closed) {
    connections_.erase(id);
  }
  if (std::exchange(has_partition_changed_, false)) {
    for (const auto& [id, connection] : connections_) {
      effects.readable.push_back(id);
      effects.writable.push_back(id);
    }
  }
}

bool FaultInjector::is_blocked(ConnectionId id) {
  const auto found = connections_.find(id);
  return found != connections_.end() && (found->second.is_severed || is_cut_off(id));
}

bool FaultInjector::is_cut_off(ConnectionId id) {
  const auto found = connections_.find(id);
  if (found == connections_.end() || (partition_.peers.empty() && partition_.sessions.empty())) {
    return false;
  }
  Connection& connection = found->second;
  if (connection.peer == kNoServer) {
    connection.peer = loop_.replica().peer_of(id);
  }
  if (connection.session == SessionId{}) {
    connection.session = loop_.replica().session_of(id);
  }
  return std::ranges::count(partition_.peers, connection.peer) > 0 ||
         std::ranges::count(partition_.sessions, connection.session) > 0;
}

}  // namespace covey::launcher
