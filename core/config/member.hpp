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

// Throws ConfigError.
Member member_of(const Property& line);

// It judges the text alone, and asks no resolver.
bool is_loopback(std::string_view host);
// A wildcard on a server line stands for this machine.
std::string dialled_host(const std::string& host);

}  // namespace covey::config
