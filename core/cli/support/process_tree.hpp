#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/time.hpp"

namespace covey::cli {

// All the descendants of this process. It adopts the orphans among them, so that none can get away
// by forking twice or by starting a session of its own.
class ProcessTree {
 public:
  using Variables = std::vector<std::pair<std::string, std::string>>;

  ProcessTree();

  // Starts the head of the family, as a copy of this process. As with fork(), the copy gets zero.
  // It is sent `on_orphaning` when this process ends.
  pid_t fork_child(int on_orphaning);
  // The same for a program. If that cannot be run, the head says why and exits with 126 or 127.
  void start_program(std::vector<std::string> command, const Variables& variables,
                     const sigset_t& blocked);

  void signal_child(int number) const;
  // Once it has ended: its status, as waitpid() gives it.
  std::optional<int> child_status();

  // SIGTERM to all, and SIGKILL after `grace`. Returns when none is left.
  void stop(Milliseconds grace);

 private:
  bool reap();  // False once there are no children.

  pid_t child_ = 0;
  std::optional<int> child_status_;
};

}  // namespace covey::cli
