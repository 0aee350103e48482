#pragma once

#include <cstdint>
#include <string>

namespace covey::server {

// Where a client's connection comes from.
struct Origin {
  std::string ip_address;
  std::uint16_t port = 0;
  std::string certificate_subject;  // In RFC 2253 form, and only if TLS has verified it.
  bool is_local_admin = false;      // The kernel says that it is the server's own user, or root.
};

}  // namespace covey::server
