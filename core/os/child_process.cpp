#include "core/os/child_process.hpp"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <future>

#include "core/base/text.hpp"
#include "core/os/process.hpp"
#include "core/os/system.hpp"

namespace covey::os {
namespace {

ChildProcess::Ending ending_of(const siginfo_t& child) {
  const int status = child.si_status;
  if (child.si_pid == 0) {
    return {"ended", false};  // The host program has reaped the child itself.
  }
  if (child.si_code == CLD_EXITED) {
    return {text("exited with status {}", status), status == 0};
  }
  return {text("was killed by signal {}", status), status == SIGKILL || status == SIGTERM};
}

}  // namespace

ChildProcess::ChildProcess(const std::vector<std::string>& command, const std::string& log_path) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_last_error("cannot make a control socket");
  }
  socket_ = Descriptor(ends[0]);
  const Descriptor childs_end(ends[1]);

  std::promise<void> spawned;
  std::future<void> outcome = spawned.get_future();
  parent_ = start_thread_without_signals([&, spawned = std::move(spawned)]() mutable {
    try {
      pid_ = spawn(command, log_path, childs_end.get(), kSocketNumber);
    } catch (...) {
      spawned.set_exception(std::current_exception());
      return;
    }
    spawned.set_value();
    reap();
  });
  outcome.get();
}

ChildProcess::~ChildProcess() {
  signal(SIGKILL);
}

void ChildProcess::reap() {
  siginfo_t child{};
  TEMP_FAILURE_RETRY(waitid(P_PID, pid_, &child, WEXITED | WNOWAIT));
  const std::scoped_lock lock(mutex_);
  waitpid(pid_, nullptr, WNOHANG);
  ending_ = ending_of(child);
}

std::optional<ChildProcess::Ending> ChildProcess::ending() const {
  const std::scoped_lock lock(mutex_);
  return ending_;
}

void ChildProcess::signal(int number) {
  const std::scoped_lock lock(mutex_);
  if (!ending_) {
    kill(pid_, number);
  }
}

void ChildProcess::pause() {
  signal(SIGSTOP);
  // A blocking wait could hang, because someone else may resume the child first.
  const Instant deadline = now() + std::chrono::seconds{5};
  siginfo_t child{};
  while (waitid(P_PID, pid_, &child, WSTOPPED | WEXITED | WNOWAIT | WNOHANG) == 0 &&
         child.si_pid == 0 && now() < deadline) {
    std::this_thread::sleep_for(Duration{100});
  }
}

}  // namespace covey::os
