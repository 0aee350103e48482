#pragma once

#include <string>
#include <string_view>

#include "core/config/properties.hpp"
#include "core/protocol/ensemble.hpp"
#include "core/protocol/host.hpp"

namespace covey::config {

using protocol::is_wildcard;
using protocol::kMemberPrefix;
using protocol::Member;

// Parses a server.N line. Throws ConfigError.
Member member_of(const Property& line);

// Looks only at the text, and does not resolve names.
bool is_loopback(std::string_view host);
// Returns the host to connect to. A wildcard on a server line means this machine.
std::string dialled_host(const std::string& host);

}  // namespace covey::config
