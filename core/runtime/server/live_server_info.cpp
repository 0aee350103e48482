#include "core/runtime/server/live_server_info.hpp"

#include <ctime>

#include "core/os/descriptor.hpp"
#include "core/tree/state.hpp"

namespace covey::runtime {

const tree::Tree& LiveServerInfo::tree() const {
  return replica_.state().tree();
}

admin::Platform LiveServerInfo::platform() const {
  const auto [host_name, system, release, machine] = os::platform();
  return {host_name, system, release, machine};
}

admin::ProcessUsage LiveServerInfo::usage() const {
  return {std::chrono::duration<std::clock_t, std::ratio<1, CLOCKS_PER_SEC>>(std::clock()),
          os::resident_bytes()};
}

std::size_t LiveServerInfo::descriptor_limit() const {
  return os::descriptor_limit();
}

}  // namespace covey::runtime
