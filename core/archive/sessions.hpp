#pragma once

#include "core/tree/state.hpp"

namespace covey::archive {

// Ends every session and removes every ephemeral node, as expiry would, in one transaction with the
// next zxid. Equal states stay equal, and one with nothing to drop is left as it is.
void drop_sessions(tree::State& state);

}  // namespace covey::archive
