#include "core/cluster/fleet.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>

#include "core/base/text.hpp"
#include "core/runtime/system.hpp"
#include "core/wire/codec.hpp"

namespace covey::cluster {
namespace {

// A wait looks up this often, for deaths, for stop(), and for replies that another thread took.
constexpr Duration kGlance = Milliseconds{5};
constexpr Duration kRepeatInterval = Milliseconds{50};
constexpr std::size_t kLogTailBytes = 4 * kKiB;

bool send_request(const Process& process, const control::Request& request) {
  const Bytes packet = wire::encode(request);
  if (packet.size() > control::kLargestMessage) {
    throw std::invalid_argument("too many sessions are partitioned: heal some first");
  }
  return send(process.socket(), packet.data(), packet.size(), MSG_DONTWAIT | MSG_NOSIGNAL) > 0 ||
         errno != EAGAIN;
}

// True while most of the socket's buffer is free.
bool keeps_up(const Process& process) {
  pollfd entry{process.socket(), POLLOUT, 0};
  return poll(&entry, 1, 0) == 1;
}

}  // namespace

Fleet::Fleet(std::string executable, const Layout& layout)
    : executable_(std::move(executable)), layout_(layout) {
  for (const ServerId server : layout.servers()) {
    members_.try_emplace(server);
  }
}

void Fleet::start(ServerId server, const control::Cut& cut) {
  kill({&server, 1});
  Member& member = members_.at(server);
  member = Member{.has_served = member.has_served};
  try {
    member.process = std::make_unique<Process>(
        std::vector<std::string>{executable_, "server", "--control-socket",
                                 std::to_string(Process::kSocketNumber),
                                 layout_.config_path(server)},
        layout_.log_path(server));
  } catch (const std::system_error& error) {
    throw ClusterError(text("server {} did not start: {}", raw(server), error.what()));
  }
  tell(server, cut);
  tell(server, control::Bequest{layout_.temporary_directory()});
}

void Fleet::kill(std::span<const ServerId> servers) {
  for (const ServerId server : servers) {
    layout_.require(server);
  }
  for (const ServerId server : servers) {
    if (const auto& process = members_.at(server).process) {
      process->signal(SIGKILL);
    }
  }
  for (const ServerId server : servers) {
    members_.at(server).process.reset();
  }
}

Process& Fleet::running(ServerId server) {
  if (pid(server) == 0) {
    throw std::invalid_argument(text("server {} is not running", raw(server)));
  }
  return *members_.at(server).process;
}

void Fleet::pause(ServerId server) {
  running(server).pause();
  members_.at(server).paused = true;
}

void Fleet::resume(ServerId server) {
  if (pid(server) != 0) {  // Ending a pause is tidying up, and must not fail after a kill.
    members_.at(server).process->signal(SIGCONT);
    members_.at(server).paused = false;
  }
}

void Fleet::stop() {
  kill(layout_.servers());
  for (auto& [server, member] : members_) {
    member.final_log = log(server);
  }
  stopped_ = true;
}

void Fleet::require_not_stopped() const {
  if (stopped_) {
    throw ClusterError("the cluster has been stopped");
  }
}

int Fleet::pid(ServerId server) const {
  layout_.require(server);
  const auto& process = members_.at(server).process;
  return process && !process->ending() ? process->pid() : 0;
}

bool Fleet::is_active(ServerId server) const {
  // One that has just ended still counts, until ask() has decided whether that was a failure.
  const Member& member = members_.at(server);
  return member.process && !member.paused;
}

std::string Fleet::log(ServerId server) const {
  const std::string path = layout_.log_path(server);
  if (stopped_) {
    return members_.at(server).final_log;
  }
  std::ostringstream content;
  content << std::ifstream(path).rdbuf();
  return content.str();
}

void Fleet::tell(ServerId server, const control::Command& command) {
  const auto& process = members_.at(server).process;
  if (process && !send_request(*process, {0, command})) {
    throw ClusterError(text("server {} has too many commands waiting: resume it", raw(server)));
  }
}

std::optional<Replies> Fleet::ask(Lock& lock, const Question& question, Duration timeout) {
  Inquiry inquiry{question, {}};
  const std::uint64_t token = ++last_token_;
  inquiries_.emplace(token, &inquiry);
  const std::shared_ptr<void> forget(nullptr, [&](void*) { inquiries_.erase(token); });

  const Instant started = runtime::now();
  for (Duration next_repeat{};;) {
    require_not_stopped();
    collect_replies();
    report_failures(question.only);
    if (question.is_settled(inquiry.replies)) {
      return inquiry.replies;
    }
    const Duration waited = runtime::now() - started;
    // Even with no time to wait, the servers get one glance in which to reply.
    if (waited >= std::max(timeout, kGlance) && next_repeat > Duration{}) {
      return std::nullopt;
    }
    if (waited >= next_repeat) {
      send_question(token, inquiry);
      next_repeat = waited + kRepeatInterval;
    }
    await_replies(lock, kGlance);
  }
}

void Fleet::send_question(std::uint64_t token, const Inquiry& inquiry) {
  const Question& question = inquiry.question;
  for (const auto& [server, member] : members_) {
    if ((question.only == kNoServer || question.only == server) && is_active(server) &&
        !inquiry.replies.contains(server) && keeps_up(*member.process)) {
      send_request(*member.process, {token, question.command(server)});
    }
  }
}

void Fleet::await_replies(Lock& lock, Duration limit) {
  std::vector<pollfd> sockets;
  for (const auto& [server, member] : members_) {
    if (member.process && !member.hung_up) {
      sockets.push_back({member.process->socket(), POLLIN, 0});
    }
  }
  lock.unlock();
  poll(sockets.data(), sockets.size(), static_cast<int>(limit / Milliseconds{1}));
  lock.lock();
}

void Fleet::collect_replies() {
  std::array<char, 256> packet{};
  for (auto& [server, member] : members_) {
    while (member.process && !member.hung_up) {
      const ssize_t size =
          recv(member.process->socket(), packet.data(), packet.size(), MSG_DONTWAIT);
      if (size <= 0) {
        member.hung_up = size == 0 || errno != EAGAIN;
        break;
      }
      const auto reply = wire::Reader(BytesView(packet.data(), size)).read<control::Reply>();
      member.has_served = member.has_served || reply.mode != server::Mode::not_serving;
      if (const auto found = inquiries_.find(reply.token);
          found != inquiries_.end() && found->second->question.is_final(reply)) {
        found->second->replies.insert_or_assign(server, reply);
      }
    }
  }
}

// A failure is thrown once to whoever asks of all servers, and always to whoever asks of that one.
void Fleet::report_failures(ServerId only) {
  for (auto& [server, member] : members_) {
    if (only != kNoServer && only != server) {
      continue;
    }
    const auto ending = member.process ? member.process->ending() : std::nullopt;
    if (ending) {
      member.process.reset();
    }
    if (ending && !(ending->was_asked_for && member.has_served)) {
      const std::string whole = log(server);
      member.failure = text("server {} {}. Its log ends:\n{}", raw(server), ending->description,
                            whole.substr(whole.size() - std::min(whole.size(), kLogTailBytes)));
    }
    if (!member.failure.empty() && (ending || only == server)) {
      throw ClusterError(member.failure);
    }
    if (only == server && !member.process) {
      throw std::invalid_argument(text("server {} is not running", raw(server)));
    }
  }
}

}  // namespace covey::cluster
