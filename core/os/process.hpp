#pragma once

// Forking, and running other programs.

#include <string>
#include <utility>
#include <vector>

#include "core/os/signals.hpp"

namespace covey::os {

// Registers handlers for every fork(), as pthread_atfork() does. Returns false on failure.
bool on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) noexcept;

// Has the kernel send the signal to this process when the thread that started the process ends.
// Returns false on failure.
bool signal_on_parent_death(int signal);

// Moves this process to a process group of its own, where signals to its job do not reach it.
void leave_process_group();

// Replaces this process, which must have one thread, with a program. The program starts with the
// extra variables and that signal mask. On failure this returns and sets errno.
void execute(std::vector<std::string> command,
             const std::vector<std::pair<std::string, std::string>>& variables,
             const SignalMask& blocked);

// Starts a program that inherits only `socket`, as descriptor `socket_number`, and returns its
// process id. Its output is appended to the log. Throws std::system_error.
int spawn(std::vector<std::string> command, const std::string& log_path, int socket,
          int socket_number);

}  // namespace covey::os
