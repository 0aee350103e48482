#pragma once

#include <vector>

#include "core/tree/tree.hpp"

namespace covey::tree {

// Sorts the slots by the bytes of their nodes' paths, without building the paths.
void sort_by_path(const Tree& tree, std::vector<Slot>& slots);

}  // namespace covey::tree
