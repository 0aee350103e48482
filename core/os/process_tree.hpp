#pragma once

#include <optional>

#include "core/base/time.hpp"

namespace covey::os {

struct ExitStatus {
  int code = 0;
  int signal = 0;  // The signal that killed the process, or zero if the process exited.
};

// All the descendants of this process. This process adopts the orphans among them, so none can
// escape by forking twice or by starting a session of its own.
class ProcessTree {
 public:
  ProcessTree();

  // Starts the tree's one direct child. Like fork(), this returns zero in the child. The child is
  // sent `on_parent_death` when this process ends.
  int fork_child(int on_parent_death);

  void signal_child(int signal) const;
  // Returns nothing while the child runs.
  std::optional<ExitStatus> child_status();

  // Sends SIGTERM to every descendant, and SIGKILL after `grace`. Returns when none is left.
  void stop(Milliseconds grace);

 private:
  // Returns false once there are no children.
  bool reap();

  int child_ = 0;
  std::optional<ExitStatus> child_status_;
};

}  // namespace covey::os
