#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/base/logger.hpp"
#include "core/config/config.hpp"
#include "core/os/signals.hpp"
#include "core/storage/disk.hpp"

namespace covey::runtime {

// A replica with real sockets, files and clocks.
class Server {
 public:
  // A closed terminal sends the first, and scripts that rotate logs send any of them.
  static os::Signals ignored_signals() { return {SIGHUP, SIGUSR1, SIGUSR2}; }

  // What the program around the server asks of it.
  struct HostOptions {
    Logger logger;
    bool stops_on_signals = false;      // On SIGTERM and SIGINT. It then also logs kIgnoredSignals.
    std::optional<int> control_socket;  // From a launcher, which must be the parent process.
    std::function<void()> on_serving;   // Called once, from run().
  };

  // The disk is full, but a new Server would have the reserve to make room with.
  class RestartableDiskFull : public storage::DiskFull {
   public:
    using DiskFull::DiskFull;
  };

  // Locks and recovers the data, and binds the ports. Throws config::ConfigError,
  // storage::StorageError or std::system_error.
  Server(config::Config config, HostOptions host);
  ~Server();

  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  // "host:port", for clients on this machine. Ask before run().
  [[nodiscard]] std::string address() const;

  // Serves on this thread until it is stopped. If it throws, all that is left is to destroy it.
  void run();
  // From any thread, even before run().
  void stop();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace covey::runtime
