#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <functional>
#include <map>
#include <memory_resource>
#include <string>
#include <vector>

#include "core/base/logger.hpp"
#include "core/server/replica.hpp"

namespace covey::runtime {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

// Turns Asio's handlers into a replica's turns. The first handler with news begins a turn, every
// other handler that is ready joins it, and then its effects are performed. A socket is watched
// again only after that, so none can keep a turn from ending.
class Loop {
 public:
  Loop(server::Replica& replica, Logger logger);

  // Until stop(). What a handler throws, it throws.
  void run(const std::function<void(server::Effects&)>& perform);
  // From any thread.
  void stop() { io_.stop(); }

  // For handlers that report an event. Never call it while effects are being performed.
  server::Replica& turn();
  // For the calls that need no turn.
  server::Replica& replica() { return replica_; }
  void request_turn() { turn_due_ = true; }
  void after_turn(std::function<void()> task);

  asio::io_context& io() { return io_; }
  // Recycles handlers' memory. Only for those that begin and end on the loop's thread.
  std::pmr::polymorphic_allocator<> allocator() { return &handler_memory_; }

  const Logger& logger() const { return logger_; }
  // For trouble that is retried many times a second: the same line is not repeated for a while.
  void warn_throttled(const std::string& line);

 private:
  void wake_by(Instant deadline);

  server::Replica& replica_;
  Logger logger_;
  std::pmr::unsynchronized_pool_resource handler_memory_;
  asio::io_context io_{1};
  asio::steady_timer timer_{io_};
  Instant timer_due_ = kNever;
  bool turn_due_ = true;
  bool in_turn_ = false;
  std::vector<std::function<void()>> after_turn_;
  std::map<std::string, Instant> quiet_until_;
};

}  // namespace covey::runtime
