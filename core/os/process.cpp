#include "core/os/process.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>

#include "core/base/text.hpp"

namespace covey::os {
namespace {

std::vector<char*> argv_of(std::vector<std::string>& command) {
  std::vector<char*> argv(command.size() + 1);
  std::ranges::transform(command, argv.begin(), [](std::string& word) { return word.data(); });
  return argv;
}

}  // namespace

bool on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) noexcept {
  return pthread_atfork(before, in_parent, in_child) == 0;
}

bool signal_on_parent_death(int signal) {
  return prctl(PR_SET_PDEATHSIG, signal) == 0;
}

void leave_process_group() {
  setpgid(0, 0);
}

void execute(std::vector<std::string> command,
             const std::vector<std::pair<std::string, std::string>>& variables,
             const SignalMask& blocked) {
  for (const auto& [name, value] : variables) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): the process has one thread.
    setenv(name.c_str(), value.c_str(), 1);
  }
  pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
  execvp(command[0].c_str(), argv_of(command).data());
}

// This uses posix_spawn, because fork is neither safe nor quick in a large host with many threads.
int spawn(std::vector<std::string> command, const std::string& log_path, int socket,
          int socket_number) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, socket_number);
  posix_spawn_file_actions_addclosefrom_np(&files, socket_number + 1);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log_path.c_str(),
                                   O_WRONLY | O_CREAT | O_APPEND, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);

  // The child gets a process group of its own, so that Ctrl-C at a prompt does not end it.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  SignalMask signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);

  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, command[0].c_str(), &files, &attributes, argv_of(command).data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot run " + printable(command[0]));
  }
  return pid;
}

}  // namespace covey::os
