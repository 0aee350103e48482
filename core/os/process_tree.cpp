#include "core/os/process_tree.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>
#include <tuple>

#include "core/base/parse.hpp"
#include "core/base/text.hpp"
#include "core/os/process.hpp"
#include "core/os/system.hpp"

namespace covey::os {

namespace fs = std::filesystem;

namespace {

// By the convention of env and timeout, this status means that the wrapper itself has failed.
constexpr int kWrapperFailed = 125;

// The file reads "PID (NAME) STATE PARENT ...", and NAME may hold any character.
std::optional<pid_t> parent_of(const fs::path& process) {
  std::ifstream file(process / "stat");
  std::string stat;
  std::getline(file, stat, '\0');
  const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
  return fields.size() > 2 ? parse_number<pid_t>(fields[2]) : std::nullopt;
}

std::vector<pid_t> descendants() {
  std::multimap<pid_t, pid_t> children;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    if (const auto pid = parse_number<pid_t>(entry.path().filename().native())) {
      children.emplace(parent_of(entry.path()).value_or(0), *pid);
    }
  }
  std::vector<pid_t> found{getpid()};
  for (std::size_t i = 0; i < found.size(); ++i) {
    while (auto child = children.extract(found[i])) {
      found.push_back(child.mapped());
    }
  }
  std::erase(found, getpid());
  return found;
}

}  // namespace

ProcessTree::ProcessTree() {
  // If /proc belonged to another PID namespace, its numbers would name unrelated processes.
  std::error_code missing;
  if (fs::read_symlink("/proc/self", missing) != text("{}", getpid())) {
    throw std::runtime_error("/proc must be mounted, to keep track of the command's children");
  }
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) {
    throw_last_error("cannot adopt the command's children");
  }
  std::ignore = std::signal(SIGCHLD, SIG_DFL);
}

int ProcessTree::fork_child(int on_parent_death) {
  const pid_t parent = getpid();
  child_ = fork();
  if (child_ < 0) {
    throw_last_error("cannot start a process");
  }
  if (child_ == 0 && (!signal_on_parent_death(on_parent_death) || getppid() != parent)) {
    _exit(kWrapperFailed);
  }
  return child_;
}

void ProcessTree::signal_child(int signal) const {
  if (child_ > 0 && !child_status_) {
    kill(child_, signal);
  }
}

std::optional<ExitStatus> ProcessTree::child_status() {
  reap();
  return child_status_;
}

bool ProcessTree::reap() {
  for (;;) {
    int status = 0;
    const pid_t ended = waitpid(-1, &status, WNOHANG);
    if (ended <= 0) {
      return ended == 0;
    }
    if (ended == child_) {
      child_status_ = WIFSIGNALED(status) ? ExitStatus{.signal = WTERMSIG(status)}
                                          : ExitStatus{.code = WEXITSTATUS(status)};
    }
  }
}

void ProcessTree::stop(Milliseconds grace) {
  if (!reap()) {
    return;
  }
  const Instant deadline = now() + grace;
  for (const pid_t pid : descendants()) {
    kill(pid, SIGTERM);
    kill(pid, SIGCONT);
  }
  while (reap() && now() < deadline) {
    std::this_thread::sleep_for(Milliseconds{1});
  }
  // One round may miss a process that has just been forked. A process of another user cannot be
  // killed, so this waits until it ends by itself.
  for (Milliseconds pause{1}; reap(); pause = std::min(2 * pause, Milliseconds{500})) {
    for (const pid_t pid : descendants()) {
      kill(pid, SIGKILL);
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace covey::os
