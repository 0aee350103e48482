#pragma once

// What an operator does to the disks of servers that are stopped.

#include <memory>
#include <string_view>

#include "core/tree/state.hpp"
#include "tests/sim/world/world.hpp"

namespace covey::sim {

// The epoch of the cluster that backups come from.
inline constexpr Epoch kBackupEpoch{9};

// Returns a new cluster's state, with one more node at `path`.
std::unique_ptr<tree::State> backup_with(std::string_view path);
// Does what `covey restore --clients-gone` does. The disks must be empty.
void restore(ServerProcess& server, std::unique_ptr<tree::State> backup);
// Restores as the first release did, so that the cluster begins at the first feature level.
void restore_at_first_level(ServerProcess& server, std::unique_ptr<tree::State> backup);

struct RecoverFlags {
  bool clients_gone = true;
  bool salvage = false;
};
// Does what `covey recover` does, and tells the InvariantChecker that writes may be lost.
void recover_from(World& world, ServerProcess& survivor, RecoverFlags flags = {});

// Gives write access to the tree, for changes that no transaction makes.
tree::Tree& mutable_tree(const tree::State& state);

}  // namespace covey::sim
