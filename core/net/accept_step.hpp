#pragma once

#include "core/net/stream.hpp"

namespace covey::net {

// Calls Stream::advance_handshake() for the side that has accepted the connection. Returns false,
// without having signed anything, if the caller hung up after its hello. The stream is then of no
// more use. Throws TlsError.
[[nodiscard]] bool advance_unless_abandoned(Stream& stream);

}  // namespace covey::net
