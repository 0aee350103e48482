#pragma once

#include <cstdint>
#include <string>

namespace covey {

struct Endpoint {
  std::string host;  // A name, or an IP address without brackets.
  std::uint16_t port = 0;

  bool operator==(const Endpoint&) const = default;
};

// Returns "db1:2181" or "[::1]:2181".
std::string to_string(const Endpoint& endpoint);

}  // namespace covey
