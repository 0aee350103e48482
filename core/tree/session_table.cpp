#include "core/tree/session_table.hpp"

#include <utility>

namespace covey::tree {

Session* SessionTable::find_for_update(SessionId id) {
  Session* session = sessions_.find(id);
  if (session != nullptr && visit_ && std::exchange(session->last_walk, walk_) != walk_) {
    visit_(id, *session);
  }
  return session;
}

Session& SessionTable::find_or_add(SessionId id) {
  Session* known = find_for_update(id);
  return known != nullptr ? *known : sessions_.insert(id, {.last_walk = walk_});
}

void SessionTable::remove(SessionId id) {
  find_for_update(id);
  sessions_.erase(id);
}

void SessionTable::begin_walk(Visitor visit) {
  visit_ = std::move(visit);
  ++walk_;
  walk_cursor_ = {};
}

bool SessionTable::step_walk() {
  const auto id = visit_ ? walk_cursor_.next(sessions_) : std::nullopt;
  if (id) {
    find_for_update(*id);
  } else {
    end_walk();
  }
  return id.has_value();
}

}  // namespace covey::tree
