#pragma once

#include <string>
#include <string_view>

#include "core/config/properties.hpp"
#include "core/wire/ensemble.hpp"
#include "core/wire/host.hpp"

namespace covey::config {

using wire::Endpoint;
using wire::is_wildcard;
using wire::kMemberPrefix;
using wire::Member;

// Throws ConfigError.
Member member_of(const Property& line);

// It judges the text alone, and asks no resolver.
bool is_loopback(std::string_view host);
// A wildcard on a server line stands for this machine.
std::string dialled_host(const std::string& host);

}  // namespace covey::config
