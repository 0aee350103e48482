#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/tree/state.hpp"
#include "core/zookeeper/database.hpp"

namespace covey::zookeeper {

// What a server would serve from a database whose log has been replayed up to `last`, less the list
// of members. Adds to `notes` what it drops. Throws storage::Damage, which names `source`.
std::unique_ptr<tree::State> to_state(Database& database, Zxid last, const std::string& source,
                                      std::vector<std::string>& notes);

// ZooKeeper stores no passwords: it derives each from the session's id.
Bytes password_of(SessionId session);

}  // namespace covey::zookeeper
