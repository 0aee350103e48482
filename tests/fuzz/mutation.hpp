#pragma once

#include <functional>

#include "core/base/bytes.hpp"
#include "tests/sim/random.hpp"

namespace covey::fuzz {

// All our formats nest fields that follow their 32-bit lengths, and a blind insertion breaks every
// one around it. This repeats, removes or edits what looks like such a field, and mends the
// lengths.
void mutate_field(Bytes& input, sim::Random& random, const std::function<void(Bytes&)>& edit);

}  // namespace covey::fuzz
