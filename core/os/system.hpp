#pragma once

// Clocks, randomness, and facts about this process and its machine.

#include <cstdint>
#include <string>

#include "core/base/time.hpp"

namespace covey::os {

// This clock never steps. It goes on counting while the machine is suspended, so a deadline that
// passed during a suspension is seen to have passed.
Instant now();

WallTime wall_time();

// Returns random bits from the kernel. They are fit for passwords and keys, and safe across threads
// and forks. Each call is a system call.
std::uint64_t random_bits();

int process_id();
int parent_process_id();
// Returns the effective user id.
std::uint32_t user_id();

// Returns "host:pid", by which an operator can find a lock's holder.
std::string process_name(int process = process_id());

struct Platform {
  std::string host_name;
  std::string system;
  std::string release;
  std::string machine;
};
Platform platform();

std::uint64_t resident_bytes();
// Makes the allocator return its free memory to the kernel.
void release_free_memory();

}  // namespace covey::os
