#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/tree/state.hpp"
#include "core/zookeeper/database.hpp"

namespace covey::zookeeper {

// Converts a database whose log has been replayed up to `last` into Covey's state, without the list
// of members. Adds what it drops to `notes`. Throws storage::DamageError, which names `source`.
std::unique_ptr<tree::State> to_state(Database& database, Zxid last, const std::string& source,
                                      std::vector<std::string>& notes);

// ZooKeeper stores no session passwords. It derives each from the session's id.
Bytes password_of(SessionId session);

}  // namespace covey::zookeeper
