#pragma once

#include <cstddef>
#include <cstdint>

#include "core/server/clients/watches.hpp"

namespace covey::server {

// Handles one set_watches or set_watches2 request, a few paths at a time. For each path it either
// sets the watch again, or writes the event that the client has missed.
class WatchRestorer {
 public:
  enum class Result : std::uint8_t { unfinished, done, malformed, too_many_watches };

  // A client with extensions is also told to read again where the tree cannot show whether it has
  // missed an event.
  WatchRestorer(Context& context, Watches& watches, ConnectionId connection,
                protocol::Opcode opcode, bool extended)
      : context_(context),
        watches_(watches),
        connection_(connection),
        lists_(opcode == protocol::Opcode::set_watches2 ? kAllLists : kOneShotLists),
        extended_(extended) {}

  // Takes at least one step, and goes on until the turn's work reaches `deadline`. Each call must
  // get the same body.
  Result run(BytesView body, tree::Identities caller, Writer& events, Work deadline);

 private:
  // The request has these lists of paths, in this order.
  enum class List : std::uint8_t { data, exist, children, persistent, recursive };
  static constexpr std::size_t kOneShotLists = 3;
  static constexpr std::size_t kAllLists = 5;

  // Returns false if the watch exceeds a limit.
  bool restore(List list, BytesView path, Zxid last_seen, tree::Identities caller, Writer& events);

  Context& context_;
  Watches& watches_;
  ConnectionId connection_;
  std::size_t lists_;
  bool extended_;

  // The first pass only checks the encoding, so that a malformed request has no effect.
  bool is_checked_ = false;
  std::size_t offset_ = sizeof(Zxid);
  std::size_t lists_begun_ = 0;
  std::int32_t paths_left_ = 0;
};

}  // namespace covey::server
