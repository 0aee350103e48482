#include "core/launcher/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <future>
#include <system_error>

#include "core/base/text.hpp"
#include "core/os/system.hpp"

namespace covey::launcher {
namespace {

// posix_spawn, because fork is neither safe nor quick in a large host with many threads.
pid_t spawn(std::vector<std::string> command, const std::string& log_path, int socket) {
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& word : command) {
    arguments.push_back(word.data());
  }
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, Process::kSocketNumber);
  posix_spawn_file_actions_addclosefrom_np(&files, Process::kSocketNumber + 1);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log_path.c_str(),
                                   O_WRONLY | O_CREAT | O_APPEND, 0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);

  // It gets a process group of its own, so that Ctrl-C at a prompt does not end the cluster.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);

  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot run " + printable(command[0]));
  }
  return pid;
}

Process::Ending ending_of(const siginfo_t& child) {
  const int status = child.si_status;
  if (child.si_pid == 0) {
    return {"ended", false};  // The host reaps children itself.
  }
  if (child.si_code == CLD_EXITED) {
    return {text("exited with status {}", status), status == 0};
  }
  return {text("was killed by signal {}", status), status == SIGKILL || status == SIGTERM};
}

}  // namespace

Process::Process(const std::vector<std::string>& command, const std::string& log_path) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    os::throw_last_error("cannot make a control socket");
  }
  socket_ = os::Descriptor(ends[0]);
  const os::Descriptor childs_end(ends[1]);

  std::promise<void> spawned;
  std::future<void> outcome = spawned.get_future();
  const os::SignalsBlocked blocked;
  parent_ = std::jthread([&, spawned = std::move(spawned)]() mutable {
    try {
      pid_ = spawn(command, log_path, childs_end.get());
    } catch (...) {
      spawned.set_exception(std::current_exception());
      return;
    }
    spawned.set_value();
    reap();
  });
  outcome.get();
}

Process::~Process() {
  signal(SIGKILL);
}

void Process::reap() {
  siginfo_t child{};
  TEMP_FAILURE_RETRY(waitid(P_PID, pid_, &child, WEXITED | WNOWAIT));
  const std::scoped_lock lock(mutex_);
  waitpid(pid_, nullptr, WNOHANG);
  ending_ = ending_of(child);
}

std::optional<Process::Ending> Process::ending() const {
  const std::scoped_lock lock(mutex_);
  return ending_;
}

void Process::signal(int number) {
  const std::scoped_lock lock(mutex_);
  if (!ending_) {
    kill(pid_, number);
  }
}

void Process::pause() {
  signal(SIGSTOP);
  // Polled, because someone else may resume it before we look.
  const Instant deadline = os::now() + std::chrono::seconds{5};
  siginfo_t child{};
  while (waitid(P_PID, pid_, &child, WSTOPPED | WEXITED | WNOWAIT | WNOHANG) == 0 &&
         child.si_pid == 0 && os::now() < deadline) {
    std::this_thread::sleep_for(Duration{100});
  }
}

}  // namespace covey::launcher
