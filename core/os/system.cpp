#include "core/os/system.hpp"

#include <malloc.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <chrono>
#include <ctime>
#include <fstream>

#include "core/base/text.hpp"
#include "core/os/descriptor.hpp"

namespace covey::os {

using std::chrono::duration_cast;

Instant now() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return Instant{std::chrono::seconds{time.tv_sec} +
                 duration_cast<Duration>(std::chrono::nanoseconds{time.tv_nsec})};
}

WallTime wall_time() {
  const auto since_1970 = std::chrono::system_clock::now().time_since_epoch();
  return WallTime{duration_cast<Milliseconds>(since_1970).count()};
}

std::uint64_t random_bits() {
  std::uint64_t bits = 0;
  if (getentropy(&bits, sizeof bits) != 0) {
    throw_last_error("cannot get random bytes");
  }
  return bits;
}

int process_id() {
  return getpid();
}

int parent_process_id() {
  return getppid();
}

std::uint32_t user_id() {
  return geteuid();
}

std::string process_name(int process) {
  return text("{}:{}", platform().host_name, process);
}

Platform platform() {
  utsname names{};
  uname(&names);
  return {names.nodename, names.sysname, names.release, names.machine};
}

std::uint64_t resident_bytes() {
  std::uint64_t mapped_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * static_cast<std::uint64_t>(getpagesize());
}

void release_free_memory() {
  malloc_trim(0);
}

}  // namespace covey::os
