#include "core/cli/support/process_tree.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <thread>
#include <tuple>

#include "core/base/ids.hpp"
#include "core/base/parse.hpp"
#include "core/base/text.hpp"
#include "core/cli/support/exit.hpp"
#include "core/cli/support/output.hpp"
#include "core/os/descriptor.hpp"
#include "core/os/system.hpp"

namespace covey::cli {
namespace {

namespace fs = std::filesystem;

// The file reads "PID (NAME) STATE PARENT ...", and the name may hold anything.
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
  // The numbers in another namespace's /proc would name strangers.
  std::error_code missing;
  if (fs::read_symlink("/proc/self", missing) != text("{}", getpid())) {
    throw std::runtime_error("/proc must be mounted, to keep track of the command's children");
  }
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) {
    os::throw_last_error("cannot adopt the command's children");
  }
  std::ignore = std::signal(SIGCHLD, SIG_DFL);
}

pid_t ProcessTree::fork_child(int on_orphaning) {
  const pid_t parent = getpid();
  child_ = fork();
  if (child_ < 0) {
    os::throw_last_error("cannot start a process");
  }
  if (child_ == 0 && (prctl(PR_SET_PDEATHSIG, on_orphaning) != 0 || getppid() != parent)) {
    _exit(raw(ExitCode::lock_failed));
  }
  return child_;
}

void ProcessTree::start_program(std::vector<std::string> command, const Variables& variables,
                                const sigset_t& blocked) {
  if (fork_child(SIGKILL) != 0) {
    return;
  }
  for (const auto& [name, value] : variables) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): a copy has one thread.
    setenv(name.c_str(), value.c_str(), 1);
  }
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
  execvp(words[0], words.data());

  const ExitCode status = errno == ENOENT ? ExitCode::no_such_program : ExitCode::cannot_run;
  const std::string reason = os::last_error();
  print_note(text("covey: cannot run {}: {}", printable(command[0]), reason));
  _exit(raw(status));
}

void ProcessTree::signal_child(int number) const {
  if (child_ > 0 && !child_status_) {
    kill(child_, number);
  }
}

std::optional<int> ProcessTree::child_status() {
  reap();
  return child_status_;
}

bool ProcessTree::reap() {
  for (;;) {
    int status = 0;
    const pid_t child = waitpid(-1, &status, WNOHANG);
    if (child <= 0) {
      return child == 0;
    }
    if (child == child_) {
      child_status_ = status;
    }
  }
}

void ProcessTree::stop(Milliseconds grace) {
  if (!reap()) {
    return;
  }
  const Instant deadline = os::now() + grace;
  for (const pid_t pid : descendants()) {
    kill(pid, SIGTERM);
    kill(pid, SIGCONT);
  }
  while (reap() && os::now() < deadline) {
    std::this_thread::sleep_for(Milliseconds{1});
  }
  // One round may miss a process that has just been forked. Another user's must end by itself.
  for (Milliseconds pause{1}; reap(); pause = std::min(2 * pause, Milliseconds{500})) {
    for (const pid_t pid : descendants()) {
      kill(pid, SIGKILL);
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace covey::cli
