#pragma once

// What it takes to be a good guest in someone else's process.

#include <functional>
#include <thread>

namespace covey::os {

// A thread that takes none of the host's signals.
std::thread start_thread_without_signals(std::function<void()> body);

// A TCP socket that no child process inherits, whether it execs or not. A copy left open there
// would hide this process's death from the server. Returns -1 and sets errno on failure.
int open_private_socket(int family);
// Runs `close`, which closes that descriptor, with no fork in between.
void close_private_socket(int descriptor, const std::function<void()>& close);

}  // namespace covey::os
