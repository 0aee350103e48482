#pragma once

#include <string>
#include <string_view>

#include "core/client/call.hpp"

namespace covey::client {

// Reads what follows a reply's header. If that is malformed, `body` is no longer ok().
Reply decode_reply(const Call& call, protocol::Error error, Reader& body, std::string_view chroot);

// Describes a call for an error message, as in: create "/a".
std::string describe(const Call& call, std::string_view chroot);

}  // namespace covey::client
