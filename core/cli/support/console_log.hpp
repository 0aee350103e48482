#pragma once

#include <memory>
#include <string_view>
#include <thread>

#include "core/base/logger.hpp"

namespace covey::cli {

// Returns a logger that writes each message as one line on standard error. The format "text" has a
// time and a level, and "json" has the same in an object. "journal" leaves the time to systemd.
Logger console_logger(LogLevel least, std::string_view format);

// Writes the same lines from a thread of its own, so that a stalled pipe or disk stops no caller.
// If too many lines wait, it drops the oldest, and says how many in their place. Its
// destructor waits until every other line has been written.
class BackgroundLog {
 public:
  BackgroundLog(LogLevel least, std::string_view format);

  // Any thread may use the result.
  [[nodiscard]] Logger logger() const;

 private:
  class Queue;

  LogLevel least_;
  std::shared_ptr<Queue> queue_;
  std::jthread writer_;
};

}  // namespace covey::cli
