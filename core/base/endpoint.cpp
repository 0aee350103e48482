#include "core/base/endpoint.hpp"

#include "core/base/text.hpp"

namespace covey {

std::string to_string(const Endpoint& endpoint) {
  return endpoint.host.find(':') == std::string::npos
             ? text("{}:{}", endpoint.host, endpoint.port)
             : text("[{}]:{}", endpoint.host, endpoint.port);
}

}  // namespace covey
