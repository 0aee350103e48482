#pragma once

#include <csignal>
#include <optional>
#include <vector>

#include "core/base/time.hpp"
#include "core/os/wakeup.hpp"

namespace covey::cli {

// Lets the main thread wait for a signal, or for news from another thread. The signals stay blocked
// for good, so that a second Ctrl-C cannot cut the tidying up short. One that the parent process
// ignores, as nohup does, is left alone.
class SignalWaiter {
 public:
  struct Signal {
    int number = 0;  // Zero for none.
    bool from_keyboard = false;
  };

  explicit SignalWaiter(const std::vector<int>& signals = {SIGHUP, SIGINT, SIGTERM});

  void wake() const { doorbell_.notify(); }  // From any thread.
  [[nodiscard]] Signal wait(std::optional<Milliseconds> timeout = {}) const;

 private:
  os::Wakeup doorbell_;
  os::Descriptor signals_;
};

}  // namespace covey::cli
