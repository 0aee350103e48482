#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/archive/zookeeper/database.hpp"
#include "core/tree/state.hpp"

namespace covey::archive::zookeeper {

// What a server would serve from a database whose log has been replayed up to `last`, less the list
// of members. Adds to `notes` what it drops. Throws storage::Damage, which names `source`.
std::unique_ptr<tree::State> to_state(Database& database, Zxid last, const std::string& source,
                                      std::vector<std::string>& notes);

// ZooKeeper stores no passwords: it derives each from the session's id.
Bytes password_of(SessionId session);

}  // namespace covey::archive::zookeeper
