#pragma once

#include <span>
#include <string_view>

#include "core/client/call.hpp"

namespace covey::client {

// Checks a request, and fills in all of `call` except its id, deadline and completion.
Outcome encode_request(const Operation& request, const CallOptions& options,
                       std::string_view chroot, std::span<const Acl> default_acl, Call& call);

}  // namespace covey::client
