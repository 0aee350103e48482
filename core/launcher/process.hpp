#pragma once

#include <sys/types.h>

#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "core/os/descriptor.hpp"

namespace covey::launcher {

// A child process that inherits nothing but a socket, and lives no longer than this object.
class Process {
 public:
  static constexpr int kSocketNumber = 3;  // In the child.

  struct Ending {
    std::string description;  // Such as "exited with status 1".
    bool was_asked_for;       // A clean exit, or a signal that people send to stop a program.
  };

  // Its output is appended to the log. Throws std::system_error.
  Process(const std::vector<std::string>& command, const std::string& log_path);
  ~Process();

  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  [[nodiscard]] pid_t pid() const { return pid_; }
  // Our end. It keeps the bounds of messages.
  [[nodiscard]] int socket() const { return socket_.get(); }
  // Nothing while it runs.
  [[nodiscard]] std::optional<Ending> ending() const;

  void signal(int number);
  // Returns once it has stopped running.
  void pause();

 private:
  void reap();

  os::Descriptor socket_;
  pid_t pid_ = 0;
  mutable std::mutex mutex_;  // Keeps the pid from being reused while we signal it.
  std::optional<Ending> ending_;
  // To the kernel, a child's parent is the thread that started it. This one waits for the child,
  // so the child hears of its parent's death only when our whole process dies.
  std::jthread parent_;
};

}  // namespace covey::launcher
