#include "core/os/processors.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <thread>
#include <tuple>

#include "core/base/limits.hpp"
#include "core/base/parse.hpp"
#include "core/os/files.hpp"

namespace covey::os {
namespace {

// Without a quota, version 2 of cgroups says "max" and version 1 says -1.
std::optional<std::size_t> quota_of_cgroup(const std::filesystem::path& directory) {
  std::int64_t quota_us = 0;
  std::int64_t period_us = 0;
  if (!(std::ifstream(directory / "cpu.max") >> quota_us >> period_us)) {
    std::ifstream(directory / "cpu.cfs_quota_us") >> quota_us;
    std::ifstream(directory / "cpu.cfs_period_us") >> period_us;
  }
  return quota_us > 0 && period_us > 0 ? std::optional<std::size_t>(quota_us / period_us)
                                       : std::nullopt;
}

}  // namespace

std::size_t usable_processors() {
  cpu_set_t allowed{};
  // The call fails on a machine with more processors than the set can hold.
  const std::size_t count = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                                ? CPU_COUNT(&allowed)
                                : std::thread::hardware_concurrency();
  const auto quota =
      processor_quota(read_file("/proc/self/cgroup", kMiB).value_or(""), "/sys/fs/cgroup");
  return std::max<std::size_t>(1, std::min(count, quota.value_or(count)));
}

// Each line is "id:controllers:path", and has no controllers in version 2. A container may see its
// own cgroup at the top of the mount, where the walk through the ancestors also ends.
std::optional<std::size_t> processor_quota(const std::string& membership,
                                           const std::string& mount) {
  std::optional<std::size_t> lowest;
  for (const std::string_view line : split(membership, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() < 3 ||
        (!fields[1].empty() && std::ranges::count(split(fields[1], ','), "cpu") == 0)) {
      continue;
    }
    std::filesystem::path directory = mount;
    directory /= fields[1];
    for (const std::string_view name : split(line.substr(line.find(":/") + 1), '/')) {
      directory /= name;
      if (const auto quota = quota_of_cgroup(directory)) {
        lowest = std::min(*quota, lowest.value_or(*quota));
      }
    }
  }
  return lowest;
}

// On Linux, each thread has a nice value of its own.
void lower_thread_priority() {
  constexpr int kNiceIncrement = 5;
  std::ignore = nice(kNiceIncrement);
}

}  // namespace covey::os
