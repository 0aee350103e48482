#pragma once

#include <string_view>

namespace covey::protocol {

// Whether the host is 0.0.0.0 or ::, however it is spelt.
constexpr bool is_wildcard(std::string_view host) {
  return !host.empty() && host.find_first_not_of("0.:") == std::string_view::npos;
}

}  // namespace covey::protocol
