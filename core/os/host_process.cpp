#include "core/os/host_process.hpp"

#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include <mutex>
#include <utility>
#include <vector>

#include "core/os/descriptor.hpp"

namespace covey::os {
namespace {

struct Process {
  std::mutex mutex;
  std::vector<int> sockets;
};

// Never destroyed: clients may still be running while the host exits.
Process& process() {
  static auto* const instance = new Process;
  return *instance;
}

void enter_child() {
  for (const int descriptor : process().sockets) {
    ::close(descriptor);
  }
  process().sockets.clear();
  process().mutex.unlock();
}

int install_fork_handlers() noexcept {
  return pthread_atfork([] { process().mutex.lock(); }, [] { process().mutex.unlock(); },
                        enter_child);
}

const int kForkHandlers = install_fork_handlers();

}  // namespace

std::thread start_thread_without_signals(std::function<void()> body) {
  const SignalsBlocked inherited_by_the_thread;
  return std::thread(std::move(body));
}

int open_private_socket(int family) {
  const std::scoped_lock lock(process().mutex);
  const int descriptor = ::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (descriptor >= 0) {
    process().sockets.push_back(descriptor);
  }
  return descriptor;
}

void close_private_socket(int descriptor, const std::function<void()>& close) {
  const std::scoped_lock lock(process().mutex);
  std::erase(process().sockets, descriptor);
  close();
}

}  // namespace covey::os
