#pragma once

#include <vector>

#include "core/tree/tree.hpp"

namespace covey::tree {

// Returns the nodes in these slots, sorted by the bytes of their paths. It builds no path.
std::vector<const Node*> in_path_order(const Tree& tree, const std::vector<Slot>& slots);

}  // namespace covey::tree
