#pragma once

// What an operator does to the disks of servers that are stopped.

#include <memory>
#include <string_view>

#include "core/tree/state.hpp"
#include "tests/sim/world/world.hpp"

namespace covey::sim {

// The epoch of the cluster that backups come from.
inline constexpr Epoch kBackupEpoch{9};

// A state with that one node of its own.
std::unique_ptr<tree::State> backup_with(std::string_view path);
// As `covey restore --clients-gone` does, on empty disks.
void restore(ServerProcess& server, std::unique_ptr<tree::State> backup);
// The same as the first release did, so that the cluster begins at the first feature level.
void restore_at_first_level(ServerProcess& server, std::unique_ptr<tree::State> backup);

struct RecoverFlags {
  bool clients_gone = true;
  bool salvage = false;
};
// As `covey recover` does. The referee lets history start again.
void recover_from(World& world, ServerProcess& survivor, RecoverFlags flags = {});

// For changes that no transaction makes.
tree::Tree& mutable_tree(const tree::State& state);

}  // namespace covey::sim
