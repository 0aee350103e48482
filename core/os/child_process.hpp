#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "core/os/descriptor.hpp"

namespace covey::os {

// A child process that inherits nothing but a socket, and lives no longer than this object.
class ChildProcess {
 public:
  // The descriptor under which the child finds its end of the socket.
  static constexpr int kSocketNumber = 3;

  struct Ending {
    std::string description;  // Such as "exited with status 1".
    bool is_deliberate;       // The child exited cleanly, or got SIGTERM or SIGKILL.
  };

  // The child's output is appended to the log. Throws std::system_error.
  ChildProcess(const std::vector<std::string>& command, const std::string& log_path);
  ~ChildProcess();

  [[nodiscard]] int pid() const { return pid_; }
  // Returns the parent's end of the socket, for send_packet() and receive_packet().
  [[nodiscard]] int socket() const { return socket_.get(); }
  // Returns nothing while the child runs.
  [[nodiscard]] std::optional<Ending> ending() const;

  void signal(int number);
  // Sends SIGSTOP, and returns once the child has stopped.
  void pause();

 private:
  void reap();

  Descriptor socket_;
  int pid_ = 0;
  mutable std::mutex mutex_;  // Keeps the pid from being reused while it is signalled.
  std::optional<Ending> ending_;
  // To the kernel, a child's parent is the thread that started it. This thread waits for the child,
  // so the child hears of its parent's death only when this whole process dies.
  std::jthread parent_;
};

}  // namespace covey::os
