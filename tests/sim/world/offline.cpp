#include "tests/sim/world/offline.hpp"

#include "core/archive/offline.hpp"
#include "core/base/check.hpp"
#include "core/server/replication/state_replay.hpp"
#include "core/tree/snapshot.hpp"

namespace covey::sim {

std::unique_ptr<tree::State> backup_with(std::string_view path) {
  auto state = tree::State::initial();
  const Bytes acl{state->tree().acl_of(*state->tree().find("/")).encoded};
  const Bytes change =
      encode(tree::Change{tree::CreateNode{path, "", tree::Acl{acl}, tree::NodeKind::persistent}});
  tree::Listener nobody;
  state->apply({make_zxid(kBackupEpoch, 1), WallTime{}, tree::InternalTxn{}, change}, nobody,
               /*wants_reply=*/false);
  return state;
}

void restore(ServerProcess& server, std::unique_ptr<tree::State> backup) {
  check(!server.running(), "the server is stopped");
  archive::write_seed_snapshot(server.data_disk(), *backup, kBackupEpoch, {},
                               server.options().snapshot_slice_bytes);
}

void restore_at_first_level(ServerProcess& server, std::unique_ptr<tree::State> backup) {
  server::write_snapshot(server.data_disk(), *backup, server.options().snapshot_slice_bytes);
  storage::save_epochs(server.data_disk(),
                       {{kNoServer, /*standalone=*/false},
                        {.accepted = kBackupEpoch, .seed = tree::fingerprint(*backup) | 1U}});
}

void recover_from(World& world, ServerProcess& survivor, RecoverFlags flags) {
  check(!survivor.running(), "the server is stopped");
  world.timeline().note(survivor.name(), "! its history is made the cluster's");
  world.checker().forget_history();
  const storage::Directories directories{survivor.data_disk(), survivor.log_disk()};
  archive::force_recovery(
      directories,
      flags.salvage ? archive::salvage_stored(directories, {})
                    : archive::read_stored(directories.data, directories.log, {}),
      {{survivor.id(), survivor.options().is_standalone()},
       survivor.wall_time(),
       [&world] { return world.random().next(); },
       flags.clients_gone ? archive::OldClients::are_gone : archive::OldClients::may_hold_locks,
       survivor.options().snapshot_slice_bytes});
}

tree::Tree& mutable_tree(const tree::State& state) {
  return const_cast<tree::Tree&>(state.tree());  // NOLINT(*-const-cast): that is the fault.
}

}  // namespace covey::sim
