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
#include "core/launcher/control.hpp"

namespace covey::launcher {

// A server could not be started, a server ended by itself, or the cluster has been stopped. If a
// server ended, the message ends with its log.
class ClusterError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ClusterOptions {
  std::string executable;     // The path of `covey`. A name without a slash is looked for on PATH.
  std::size_t servers = 3;    // Voters, numbered from 1.
  std::size_t observers = 0;  // Numbered after the voters.
  // Each server gets a subdirectory here, which is kept. If this is empty, a temporary directory is
  // made and later removed.
  std::string directory;
  std::vector<config::Setting> settings;  // Added to every server's zoo.cfg.
};

enum class PartitionId : std::uint64_t {};

// Runs real `covey server` processes on loopback. They end with this object, or with its process.
//
// Any thread may call any function. A function with a timeout returns false or nothing when the
// time is up, and can be called again, so a host may wait in slices. Duration::max() waits for
// ever, and stop() ends every wait with a ClusterError. The other functions return within moments.
// Naming a server that does not exist, or is in the wrong state for the call, throws
// std::invalid_argument.
//
// In a forked child, stop() and the destructor do nothing, and every call that needs the servers
// throws.
class LocalCluster {
 public:
  // Starts the servers. Call wait_until_serving() next. Throws config::ConfigError for a
  // setting that the launcher must choose itself, such as a port.
  explicit LocalCluster(ClusterOptions options);
  ~LocalCluster();

  LocalCluster(const LocalCluster&) = delete;
  LocalCluster& operator=(const LocalCluster&) = delete;

  // These never change, not even after stop().
  [[nodiscard]] std::size_t size() const;     // Voters and observers both count.
  [[nodiscard]] std::string address() const;  // "host:port,host:port,..."
  [[nodiscard]] std::string address(ServerId server) const;
  [[nodiscard]] std::string data_directory(ServerId server) const;
  [[nodiscard]] std::string log_path(ServerId server) const;

  [[nodiscard]] int pid(ServerId server) const;  // Returns zero if the server is not running.
  [[nodiscard]] std::string log(ServerId server) const;  // Covers all runs, even after stop().

  // Returns true once a quorum has confirmed a leader, and every server has caught up that is not
  // dead, paused or cut off from that leader.
  [[nodiscard]] bool wait_until_serving(Duration timeout);
  // Waits for one server to catch up. Call it after restart().
  [[nodiscard]] bool wait_until_serving(ServerId server, Duration timeout);
  // Returns only a leader that a quorum has confirmed since this call began.
  [[nodiscard]] std::optional<ServerId> leader(Duration timeout);
  [[nodiscard]] std::optional<control::Reply> status(ServerId server, Duration timeout);

  // Sends SIGKILL to all of them at once, and returns when they are gone. A dead server is skipped.
  void kill(std::span<const ServerId> servers);
  // Starts a server on the same data and ports, killing it first if it is running.
  void restart(ServerId server);
  // These send SIGSTOP and SIGCONT. Either may be repeated.
  void pause(ServerId server);
  void resume(ServerId server);

  // Silently stops all traffic between the listed servers and the other servers, and between the
  // listed sessions and those other servers. Unlisted sessions still reach every server. Partitions
  // add up, and outlast restarts.
  PartitionId partition(std::span<const ServerId> servers, std::span<const SessionId> sessions);
  void heal(PartitionId partition);
  void heal();  // Heals every partition.

  // Returns true once a quorum has ended the session.
  [[nodiscard]] bool expire(SessionId session, Duration timeout);
  // The session's next request takes effect, but its connection is closed in place of the reply.
  // Returns true once that is arranged, for which the session must be connected.
  [[nodiscard]] bool drop_next_reply(SessionId session, Duration timeout);

  // Kills the servers and removes a temporary directory. It may be repeated.
  void stop();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace covey::launcher
