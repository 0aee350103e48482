#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/base/ids.hpp"
#include "core/base/time.hpp"
#include "core/config/source.hpp"
#include "core/server/report.hpp"

namespace covey::launcher {

// A server could not be started or ended by itself (the message ends with its log), or the cluster
// has been stopped.
class ClusterError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ClusterOptions {
  std::string executable;     // The path of `covey`. A name without a slash is looked for on PATH.
  std::size_t servers = 3;    // Voters, numbered from 1.
  std::size_t observers = 0;  // Numbered after the voters.
  // Holds a directory for each server, and is kept. If empty, a temporary one is made and removed.
  std::string directory;
  std::vector<config::Setting> settings;  // Added to every server's zoo.cfg.
};

struct ServerState {
  server::Mode mode = server::Mode::not_serving;
  ServerId leader = kNoServer;
  Zxid applied{};
  std::uint64_t fingerprint = 0;  // Equal on servers that have applied the same zxid.
};

enum class PartitionId : std::uint64_t {};

// Real `covey server` processes on loopback, which end with this object or its process.
//
// Any thread may call any function. One with a timeout returns false or nothing when that passes,
// and can be repeated, so a host may wait in slices; Duration::max() waits for ever. stop() ends
// every wait with a ClusterError. The other functions return within moments. A server that does not
// exist, or is in the wrong state for the call, is a std::invalid_argument.
//
// In a forked child, stop() and the destructor do nothing, and whatever needs the servers throws.
class LocalCluster {
 public:
  // Starts the servers; follow it with wait_until_serving(). Throws config::ConfigError for a
  // setting that the launcher must choose itself, such as a port.
  explicit LocalCluster(ClusterOptions options);
  ~LocalCluster();

  LocalCluster(const LocalCluster&) = delete;
  LocalCluster& operator=(const LocalCluster&) = delete;

  // These never change, not even after stop().
  [[nodiscard]] std::size_t size() const;     // Voters and observers.
  [[nodiscard]] std::string address() const;  // "host:port,host:port,..."
  [[nodiscard]] std::string address(ServerId server) const;
  [[nodiscard]] std::string data_directory(ServerId server) const;
  [[nodiscard]] std::string log_path(ServerId server) const;

  [[nodiscard]] int pid(ServerId server) const;          // Zero while it is not running.
  [[nodiscard]] std::string log(ServerId server) const;  // Of all its runs, even after stop().

  // True once there is a confirmed leader, and every server that is not dead, paused or cut off
  // from it has caught up.
  [[nodiscard]] bool wait_until_serving(Duration timeout);
  // The same for one server: call it after restart().
  [[nodiscard]] bool wait_until_serving(ServerId server, Duration timeout);
  // Only a leader that a quorum has confirmed since this call began.
  [[nodiscard]] std::optional<ServerId> leader(Duration timeout);
  [[nodiscard]] std::optional<ServerState> status(ServerId server, Duration timeout);

  // SIGKILL to all of them at once. Returns when they are gone; a dead one is left as it is.
  void kill(std::span<const ServerId> servers);
  // Starts a server on the same data and ports, killing it first if it is running.
  void restart(ServerId server);
  // SIGSTOP and SIGCONT. Either may be repeated.
  void pause(ServerId server);
  void resume(ServerId server);

  // Silently stops all traffic between the listed servers and the other servers, and between the
  // listed sessions and those other servers. Unlisted sessions still reach every server. Partitions
  // add up, and outlast restarts.
  PartitionId partition(std::span<const ServerId> servers, std::span<const SessionId> sessions);
  void heal(PartitionId partition);
  void heal();  // All of them.

  // True once a quorum has ended the session.
  [[nodiscard]] bool expire(SessionId session, Duration timeout);
  // The session's next request takes effect, but its connection is closed in place of the reply.
  // True once that is arranged, which needs the session to be connected.
  [[nodiscard]] bool drop_next_reply(SessionId session, Duration timeout);

  // Kills the servers and removes a temporary directory. It may be repeated.
  void stop();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace covey::launcher
