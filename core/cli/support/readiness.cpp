#include "core/cli/support/readiness.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>

#include "core/cli/support/input.hpp"
#include "core/os/descriptor.hpp"

namespace covey::cli {

// The protocol is one datagram, which is not worth a shared library.
void notify_ready(const Logger& logger) {
  const auto name = from_environment("NOTIFY_SOCKET");
  if (!name) {
    return;
  }
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = name->copy(address.sun_path, sizeof address.sun_path);
  if (name->starts_with('@')) {
    address.sun_path[0] = '\0';  // An abstract name.
  }
  constexpr std::string_view kReady = "READY=1";
  const os::Descriptor sender(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (sendto(sender.get(), kReady.data(), kReady.size(), 0, reinterpret_cast<sockaddr*>(&address),
             offsetof(sockaddr_un, sun_path) + length) < 0) {
    const std::string reason = os::last_error();
    logger.warning("Cannot tell systemd at {} that start-up is over: {}", printable(*name), reason);
  }
}

}  // namespace covey::cli
