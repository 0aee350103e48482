#pragma once

#include <memory>
#include <string>

#include "core/base/logger.hpp"
#include "core/base/time.hpp"
#include "core/config/source.hpp"

namespace covey::runtime {

// A whole server on threads of its own, inside the caller's process. It handles no signal, prints
// nothing and never exits the process. Any thread may call any function.
class EmbeddedServer {
 public:
  // Recovers the data and binds the ports before it returns; clientPort=0 picks a free one.
  // Throws config::ConfigError, storage::StorageError, or std::system_error for a port that cannot
  // be bound. The logger is called from this thread and then from the server's own.
  EmbeddedServer(const config::Source& source, const Logger& logger);
  ~EmbeddedServer();

  EmbeddedServer(const EmbeddedServer&) = delete;
  EmbeddedServer& operator=(const EmbeddedServer&) = delete;

  // "host:port", for clients on this machine.
  [[nodiscard]] const std::string& address() const;

  // Both waits return false on a timeout and can be repeated; Duration::max() waits for ever. If a
  // failure stopped the server, they throw it (a full disk is a storage::StorageError).
  // True once the server has first served. Throws std::runtime_error after stop().
  [[nodiscard]] bool wait_until_serving(Duration timeout);
  [[nodiscard]] bool wait_until_stopped(Duration timeout);

  // Returns once the ports and the data directory are free again. It may be repeated.
  void stop();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace covey::runtime
