#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

#include "core/base/time.hpp"

namespace covey::os {

// Never steps, and goes on counting while the machine is suspended, so that a deadline which
// passed during a sleep is seen to have passed.
Instant now();

WallTime wall_time();

// An Entropy from the kernel: fit for passwords and keys, and safe across threads and forks.
// Each call is a system call.
std::uint64_t random_bits();

// "host:pid", by which an operator can find a lock's holder.
std::string process_name(pid_t process);

}  // namespace covey::os
