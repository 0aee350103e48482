#include "tests/sim/world/offline.hpp"

#include "core/base/check.hpp"
#include "core/server/offline.hpp"

namespace covey::sim {

std::unique_ptr<tree::State> backup_with(std::string_view path) {
  auto state = tree::State::initial();
  const Bytes acl{state->tree().acl_of(*state->tree().find("/")).encoded};
  const Bytes change = wire::encode(
      tree::Change{tree::CreateNode{path, "", tree::Acl{acl}, tree::NodeKind::persistent}});
  tree::Listener nobody;
  state->apply({make_zxid(kBackupEpoch, 1), WallTime{}, tree::Housekeeping{}, change}, nobody,
               /*wanted=*/false);
  return state;
}

void restore(ServerProcess& server, std::unique_ptr<tree::State> backup) {
  check(!server.running(), "the server is stopped");
  server::plant_seed(server.data_disk(), *backup, kBackupEpoch);
}

void recover_from(World& world, ServerProcess& survivor) {
  check(!survivor.running(), "the server is stopped");
  world.timeline().note(survivor.name(), "! its history is made the cluster's");
  world.referee().forget_history();
  FakeDisk& data = survivor.data_disk();
  FakeDisk& log = survivor.log_disk();
  server::force_recovery(data, log, {survivor.id(), /*standalone=*/false},
                         server::read_stored(data, log, {}), survivor.wall_time(),
                         [&world] { return world.random().next(); });
}

tree::Tree& tree_of(const tree::State& state) {
  return const_cast<tree::Tree&>(state.tree());  // NOLINT(*-const-cast): that is the fault.
}

}  // namespace covey::sim
