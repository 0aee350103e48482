#pragma once

#include "core/runtime/server/server.hpp"

namespace covey::launcher {

// Makes the server that is given `host` obey the launcher at the other end of `socket`, and stop
// when the launcher dies. The launcher must be the parent process.
void attach_to_launcher(runtime::Server::HostOptions& host, int socket);

}  // namespace covey::launcher
