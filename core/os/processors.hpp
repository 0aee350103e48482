#pragma once

// How many processors this process may really use, and how its threads share them.

#include <cstddef>
#include <optional>
#include <string>

namespace covey::os {

// Returns the number of processors in this thread's affinity mask, or the quota of the process's
// cgroups if that is lower. It is at least one.
std::size_t usable_processors();

// Returns the lowest CPU quota of a process's cgroups and their ancestors, in whole processors.
// `membership` is the text of /proc/self/cgroup, and `mount` is where the cgroups are mounted.
std::optional<std::size_t> processor_quota(const std::string& membership, const std::string& mount);

// Gives the calling thread about a third of a normal thread's share of a busy processor. A lower
// share would keep others waiting for the locks that it holds. A failure is ignored.
void lower_thread_priority();

}  // namespace covey::os
