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
#include "core/os/process.hpp"

namespace covey::launcher {

using Lock = std::unique_lock<std::mutex>;
using Replies = std::map<ServerId, control::Reply>;

// A command that is sent to the servers repeatedly, until their replies settle it.
struct Query {
  control::Command command;
  ServerId only = kNoServer;  // With kNoServer, every active server is asked.
  // A server is asked again until it gives a final reply.
  std::function<bool(const control::Reply&)> is_final = [](const control::Reply&) { return true; };
  // Decides from the final replies so far whether the query is over.
  std::function<bool(const Replies&)> is_settled = [](const Replies& all) { return !all.empty(); };
};

// A cluster's server processes and their control sockets. The caller holds one lock around every
// call, and ask() releases that lock while it waits.
class ServerProcesses {
 public:
  ServerProcesses(std::string executable, const Layout& layout);

  void start(ServerId server, const control::Partition& partition);
  void kill(std::span<const ServerId> servers);
  void pause(ServerId server);
  void resume(ServerId server);
  // Kills every server for good, keeps their logs, and ends every ask(). It may be repeated.
  void stop();

  void require_not_stopped() const;
  [[nodiscard]] int pid(ServerId server) const;
  // Whether the server is running and not paused.
  [[nodiscard]] bool is_active(ServerId server) const;
  [[nodiscard]] std::string log(ServerId server) const;

  // Sends a command without waiting for a reply. A paused server gets it when it resumes.
  void tell(ServerId server, const control::Command& command);
  // Returns nothing on a timeout. Throws ClusterError if a server fails meanwhile.
  std::optional<Replies> ask(Lock& lock, const Query& query, Duration timeout);

 private:
  struct Slot {
    std::unique_ptr<os::ChildProcess> process;
    bool paused = false;
    bool hung_up = false;
    bool has_served = false;
    std::string failure;  // Says why the last run ended, unless that was deliberate.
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

  std::string executable_;
  const Layout& layout_;
  std::map<ServerId, Slot> slots_;
  std::map<std::uint64_t, PendingQuery*> pending_;
  std::uint64_t last_token_ = 0;
  bool stopped_ = false;
};

}  // namespace covey::launcher
