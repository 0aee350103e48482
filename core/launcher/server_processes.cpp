#include "core/launcher/server_processes.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <system_error>

#include "core/base/codec.hpp"
#include "core/base/text.hpp"
#include "core/os/signals.hpp"
#include "core/os/socket.hpp"
#include "core/os/system.hpp"

namespace covey::launcher {
namespace {

// A wait checks this often for dead servers, for stop(), and for replies that another thread read.
constexpr Milliseconds kPollInterval{5};
constexpr Duration kRepeatInterval = Milliseconds{50};
constexpr std::size_t kMaxReplyBytes = 256;
constexpr std::size_t kLogTailBytes = 4 * kKiB;

bool send_request(const os::ChildProcess& process, const control::Request& request) {
  const Bytes packet = encode(request);
  if (packet.size() > control::kMaxMessageBytes) {
    throw std::invalid_argument("too many sessions are partitioned: heal some first");
  }
  return os::send_packet(process.socket(), packet);
}

}  // namespace

ServerProcesses::ServerProcesses(std::string executable, const Layout& layout)
    : executable_(std::move(executable)), layout_(layout) {
  for (const ServerId server : layout.servers()) {
    slots_.try_emplace(server);
  }
}

void ServerProcesses::start(ServerId server, const control::Partition& partition) {
  kill({&server, 1});
  Slot& slot = slots_.at(server);
  slot = Slot{.has_served = slot.has_served};
  try {
    slot.process = std::make_unique<os::ChildProcess>(
        std::vector<std::string>{executable_, "server", "--control-socket",
                                 std::to_string(os::ChildProcess::kSocketNumber),
                                 layout_.config_path(server)},
        layout_.log_path(server));
  } catch (const std::system_error& error) {
    throw ClusterError(text("server {} did not start: {}", raw(server), error.what()));
  }
  tell(server, partition);
  tell(server, control::RemoveOnExit{layout_.temporary_directory()});
}

void ServerProcesses::kill(std::span<const ServerId> servers) {
  for (const ServerId server : servers) {
    layout_.require(server);
  }
  for (const ServerId server : servers) {
    if (const auto& process = slots_.at(server).process) {
      process->signal(SIGKILL);
    }
  }
  for (const ServerId server : servers) {
    slots_.at(server).process.reset();
  }
}

void ServerProcesses::pause(ServerId server) {
  if (pid(server) == 0) {
    throw std::invalid_argument(text("server {} is not running", raw(server)));
  }
  slots_.at(server).process->pause();
  slots_.at(server).paused = true;
}

void ServerProcesses::resume(ServerId server) {
  // Tests resume a server as they clean up, so this must not fail after a kill.
  if (pid(server) != 0) {
    slots_.at(server).process->signal(SIGCONT);
    slots_.at(server).paused = false;
  }
}

void ServerProcesses::stop() {
  kill(layout_.servers());
  for (auto& [server, slot] : slots_) {
    slot.final_log = log(server);
  }
  stopped_ = true;
}

void ServerProcesses::require_not_stopped() const {
  if (stopped_) {
    throw ClusterError("the cluster has been stopped");
  }
}

int ServerProcesses::pid(ServerId server) const {
  layout_.require(server);
  const auto& process = slots_.at(server).process;
  return process && !process->ending() ? process->pid() : 0;
}

bool ServerProcesses::is_active(ServerId server) const {
  // A server that has just ended still counts, until ask() has decided whether it failed.
  const Slot& slot = slots_.at(server);
  return slot.process && !slot.paused;
}

std::string ServerProcesses::log(ServerId server) const {
  const std::string path = layout_.log_path(server);
  if (stopped_) {
    return slots_.at(server).final_log;
  }
  std::ostringstream content;
  content << std::ifstream(path).rdbuf();
  return content.str();
}

void ServerProcesses::tell(ServerId server, const control::Command& command) {
  const auto& process = slots_.at(server).process;
  if (process && !send_request(*process, {0, command})) {
    throw ClusterError(text("server {} has too many commands waiting: resume it", raw(server)));
  }
}

std::optional<Replies> ServerProcesses::ask(Lock& lock, const Query& query, Duration timeout) {
  PendingQuery pending{query, {}};
  const std::uint64_t token = ++last_token_;
  pending_.emplace(token, &pending);
  const std::shared_ptr<void> forget(nullptr, [&](void*) { pending_.erase(token); });

  const Instant started = os::now();
  for (Duration next_repeat{};;) {
    require_not_stopped();
    collect_replies();
    report_failures(query.only);
    if (query.is_settled(pending.replies)) {
      return pending.replies;
    }
    const Duration waited = os::now() - started;
    // Even with no time to wait, the servers get one poll interval in which to reply.
    if (waited >= std::max<Duration>(timeout, kPollInterval) && next_repeat > Duration{}) {
      return std::nullopt;
    }
    if (waited >= next_repeat) {
      send_query(token, pending);
      next_repeat = waited + kRepeatInterval;
    }
    await_replies(lock);
  }
}

void ServerProcesses::send_query(std::uint64_t token, const PendingQuery& pending) {
  const Query& query = pending.query;
  for (const auto& [server, slot] : slots_) {
    if ((query.only == kNoServer || query.only == server) && is_active(server) &&
        !pending.replies.contains(server) && os::has_room_to_send(slot.process->socket())) {
      send_request(*slot.process, {token, query.command});
    }
  }
}

void ServerProcesses::await_replies(Lock& lock) {
  std::vector<int> sockets;
  for (const auto& [server, slot] : slots_) {
    if (slot.process && !slot.hung_up) {
      sockets.push_back(slot.process->socket());
    }
  }
  lock.unlock();
  os::wait_for_input(sockets, kPollInterval);
  lock.lock();
}

void ServerProcesses::collect_replies() {
  for (auto& [server, slot] : slots_) {
    while (slot.process && !slot.hung_up) {
      const auto packet = os::receive_packet(slot.process->socket(), kMaxReplyBytes);
      if (!packet || packet->empty()) {
        slot.hung_up = packet.has_value();
        break;
      }
      const auto reply = Reader(*packet).read<control::Reply>();
      slot.has_served = slot.has_served || reply.mode != server::Mode::not_serving;
      if (const auto found = pending_.find(reply.token);
          found != pending_.end() && found->second->query.is_final(reply)) {
        found->second->replies.insert_or_assign(server, reply);
      }
    }
  }
}

// A server's failure is thrown once from a query to all servers, and from every query to that one.
void ServerProcesses::report_failures(ServerId only) {
  for (auto& [server, slot] : slots_) {
    if (only != kNoServer && only != server) {
      continue;
    }
    const auto ending = slot.process ? slot.process->ending() : std::nullopt;
    if (ending) {
      slot.process.reset();
    }
    if (ending && !(ending->is_deliberate && slot.has_served)) {
      const std::string whole = log(server);
      slot.failure = text("server {} {}. Its log ends:\n{}", raw(server), ending->description,
                          whole.substr(whole.size() - std::min(whole.size(), kLogTailBytes)));
    }
    if (!slot.failure.empty() && (ending || only == server)) {
      throw ClusterError(slot.failure);
    }
    if (only == server && !slot.process) {
      throw std::invalid_argument(text("server {} is not running", raw(server)));
    }
  }
}

}  // namespace covey::launcher
