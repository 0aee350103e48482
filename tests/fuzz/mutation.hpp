#pragma once

#include <functional>

#include "core/base/bytes.hpp"
#include "tests/sim/random.hpp"

namespace covey::fuzz {

// All our formats nest fields that have 32-bit length prefixes, so a blind insertion breaks every
// field around it. This repeats, removes or edits what looks like such a field, and then corrects
// the lengths.
void mutate_field(Bytes& input, sim::Random& random, const std::function<void(Bytes&)>& edit);

}  // namespace covey::fuzz
