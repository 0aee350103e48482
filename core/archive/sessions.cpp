#include "core/archive/sessions.hpp"

#include <set>

namespace covey::archive {

void drop_sessions(tree::State& state) {
  std::set<SessionId> sessions;
  for (const auto& [id, session] : state.sessions()) {
    sessions.insert(id);
  }
  state.tree().for_each_node([&sessions](const tree::Node& node) {
    if (node.attributes().kind == tree::NodeKind::ephemeral) {
      sessions.insert(node.attributes().owner());
    }
  });
  Bytes changes;
  for (const SessionId session : sessions) {
    wire::Writer(changes).write(tree::Change{tree::EndSession{session}});
  }
  if (!changes.empty()) {
    tree::Listener nobody;
    state.apply({successor(state.applied()), WallTime{}, tree::Housekeeping{}, changes}, nobody,
                /*wanted=*/false);
  }
}

}  // namespace covey::archive
