#pragma once

// What both ends of a server's Unix socket need. It lies in Linux's abstract namespace, so it takes
// no directory and leaves no file. Anyone on the host can reach it: each end checks the other.

#include <sys/socket.h>
#include <sys/un.h>

#include <optional>
#include <string_view>

#include "core/os/descriptor.hpp"

namespace covey::os {

class AbstractAddress {
 public:
  // A name that is too long is cut.
  explicit AbstractAddress(std::string_view name);

  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }
  [[nodiscard]] socklen_t size() const { return size_; }

 private:
  sockaddr_un address_{.sun_family = AF_UNIX};
  socklen_t size_;
};

// The user at the other end, as the kernel tells it. Nothing if it cannot.
std::optional<uid_t> peer_user(const Descriptor& socket);

inline bool is_owner_or_root(uid_t user, uid_t owner) {
  return user == owner || user == 0;
}

}  // namespace covey::os
