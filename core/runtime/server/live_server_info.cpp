#include "core/runtime/server/live_server_info.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <ctime>
#include <fstream>

#include "core/os/descriptor.hpp"
#include "core/tree/state.hpp"

namespace covey::runtime {

const tree::Tree& LiveServerInfo::tree() const {
  return replica_.state().tree();
}

admin::Platform LiveServerInfo::platform() const {
  utsname names{};
  uname(&names);
  return {names.nodename, names.sysname, names.release, names.machine};
}

admin::ProcessUsage LiveServerInfo::usage() const {
  std::uint64_t mapped_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return {std::chrono::duration<std::clock_t, std::ratio<1, CLOCKS_PER_SEC>>(std::clock()),
          resident_pages * static_cast<std::uint64_t>(getpagesize())};
}

std::size_t LiveServerInfo::descriptor_limit() const {
  return os::descriptor_limit();
}

}  // namespace covey::runtime
