#pragma once

#include <cstdint>
#include <functional>

#include "core/base/sharded_map.hpp"
#include "core/tree/session.hpp"

namespace covey::tree {

using Sessions = ShardedMap<SessionId, Session>;

// The live sessions. Every change goes through this class, so that a walk can see them as they
// were.
class SessionTable {
 public:
  using Visitor = std::function<void(SessionId, const Session&)>;

  [[nodiscard]] const Sessions& all() const { return sessions_; }

  // These results are valid until a session is added or removed.
  Session* find_for_update(SessionId id);
  Session& find_or_add(SessionId id);
  void remove(SessionId id);

  // These work as Tree's walk does.
  void begin_walk(Visitor visit);
  bool step_walk();
  void end_walk() { visit_ = nullptr; }

 private:
  Sessions sessions_;
  Visitor visit_;
  std::uint32_t walk_ = 0;
  Sessions::Cursor walk_cursor_;
};

}  // namespace covey::tree
