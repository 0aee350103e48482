#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "core/launcher/control.hpp"
#include "core/launcher/layout.hpp"
#include "core/os/child_process.hpp"

namespace covey::launcher {

using Lock = std::unique_lock<std::mutex>;
using Replies = std::map<ServerId, control::Reply>;

// Something to ask of the servers, again and again, until their replies are enough.
struct Query {
  std::function<control::Command(ServerId)> command;
  ServerId only = kNoServer;  // None for every active server.
  std::function<bool(const control::Reply&)> is_final = [](const control::Reply&) { return true; };
  std::function<bool(const Replies&)> is_settled;  // It sees only final replies.
};

// The server processes, and the talk over their control sockets. The caller holds one lock around
// every call, and ask() releases it while it waits.
class ServerProcesses {
 public:
  ServerProcesses(std::string executable, const Layout& layout);

  void start(ServerId server, const control::Partition& partition);
  void kill(std::span<const ServerId> servers);
  void pause(ServerId server);
  void resume(ServerId server);
  // Kills them all for good, keeps their logs, and ends every ask().
  void stop();

  [[nodiscard]] bool stopped() const { return stopped_; }
  void require_not_stopped() const;
  [[nodiscard]] int pid(ServerId server) const;
  // Running, and not paused.
  [[nodiscard]] bool is_active(ServerId server) const;
  [[nodiscard]] std::string log(ServerId server) const;

  // Even to a paused server, and without waiting for a reply.
  void tell(ServerId server, const control::Command& command);
  // Nothing on a timeout. Throws ClusterError if a server fails meanwhile.
  std::optional<Replies> ask(Lock& lock, const Query& query, Duration timeout);

 private:
  struct Slot {
    std::unique_ptr<os::ChildProcess> process;
    bool paused = false;
    bool hung_up = false;
    bool has_served = false;
    std::string failure;  // Why its last run ended, unless someone meant it to.
    std::string final_log;
  };
  struct PendingQuery {
    const Query& query;
    Replies replies;
  };

  void send_query(std::uint64_t token, const PendingQuery& pending);
  void await_replies(Lock& lock);
  void collect_replies();
  void report_failures(ServerId only);
  os::ChildProcess& running(ServerId server);

  std::string executable_;
  const Layout& layout_;
  std::map<ServerId, Slot> slots_;
  std::map<std::uint64_t, PendingQuery*> pending_;
  std::uint64_t last_token_ = 0;
  bool stopped_ = false;
};

}  // namespace covey::launcher
