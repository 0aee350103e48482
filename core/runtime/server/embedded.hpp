#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "core/base/logger.hpp"
#include "core/base/time.hpp"
#include "core/config/source.hpp"

namespace covey::runtime {

class Server;

// A whole server on threads of its own, inside the caller's process. It handles no signal, prints
// nothing and never exits the process. Any thread may call any function.
class EmbeddedServer {
 public:
  // Recovers the data and binds the ports. With clientPort=0 it picks a free port. Throws
  // config::ConfigError, storage::StorageError, or std::system_error for a port that cannot be
  // bound. The logger is called from this thread at first, and later from the server's own.
  EmbeddedServer(const config::Source& source, const Logger& logger);
  ~EmbeddedServer();

  // Returns "host:port", for clients on this machine.
  [[nodiscard]] const std::string& address() const { return address_; }

  // Both waits return false on a timeout, and can be repeated. Duration::max() waits for ever. If a
  // failure has stopped the server, they throw it: a full disk is a storage::StorageError.
  // The first returns true once the server has served, and throws std::runtime_error after stop().
  [[nodiscard]] bool wait_until_serving(Duration timeout);
  [[nodiscard]] bool wait_until_stopped(Duration timeout);

  // Returns once the ports and the data directory are free again. It may be called again.
  void stop();

 private:
  void run();
  std::unique_lock<std::mutex> wait(Duration timeout, const std::function<bool()>& is_done);

  std::mutex mutex_;
  std::condition_variable changed_;
  bool has_served_ = false;
  bool has_stopped_ = false;
  std::exception_ptr failure_;
  std::unique_ptr<Server> server_;
  std::string address_;
  std::jthread thread_;
};

}  // namespace covey::runtime
