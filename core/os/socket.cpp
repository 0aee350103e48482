#include "core/os/socket.hpp"

#include <cstddef>

namespace covey::os {

// The path's first byte stays zero, which is what makes it abstract.
AbstractAddress::AbstractAddress(std::string_view name)
    : size_(offsetof(sockaddr_un, sun_path) + 1 +
            name.copy(&address_.sun_path[1], sizeof address_.sun_path - 1)) {}

std::optional<uid_t> peer_user(const Descriptor& socket) {
  // Inside a container, every user that it does not map appears as this one, with no process.
  constexpr uid_t kNobody = 65534;
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
      (peer.uid == kNobody && peer.pid == 0)) {
    return std::nullopt;
  }
  return peer.uid;
}

}  // namespace covey::os
