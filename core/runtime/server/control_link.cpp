#include "core/runtime/server/control_link.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "core/base/check.hpp"
#include "core/base/codec.hpp"
#include "core/base/overloaded.hpp"

namespace covey::runtime {
namespace {

// The process that made the socket, if it is still there.
bool creator_lives(int socket) {
  ucred creator{};
  socklen_t size = sizeof creator;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &creator, &size) != 0) {
    os::throw_last_error("cannot use the control socket");
  }
  return kill(creator.pid, 0) == 0 || errno != ESRCH;
}

}  // namespace

// The socket's end is not enough: a paused server would not see it, and a fork of the launcher
// would hold it open. So the kernel is asked to wake us when our parent dies. If we are paused, it
// sends SIGHUP too.
ControlLink::ControlLink(Loop& loop, Channels& channels, Peers& peers, int socket)
    : loop_(loop),
      channels_(channels),
      peers_(peers),
      socket_(loop.io(), socket),
      wakings_(loop.io(), SIGCONT, SIGHUP),
      parent_(getppid()) {
  prctl(PR_SET_PDEATHSIG, SIGCONT);
  watch_owner();
  read_requests();  // A partition that was already in place must hold from the first turn.
  if (getppid() != parent_ || !creator_lives(socket)) {
    orphan();
  }
}

void ControlLink::watch_owner() {
  wakings_.async_wait([this](ErrorCode cancelled, int /*signal*/) {
    if (cancelled) {
      return;
    }
    if (getppid() != parent_) {
      orphan();
    }
    watch_owner();
  });
}

void ControlLink::orphan() {
  if (!std::exchange(orphaned_, true)) {
    loop_.logger().info("Stopping, because the launcher has gone.");
    loop_.stop();
  }
}

void ControlLink::read_requests() {
  Bytes packet(control::kMaxMessageBytes, '\0');
  ssize_t size = 0;
  while ((size = recv(socket_.native_handle(), packet.data(), packet.size(), MSG_DONTWAIT)) > 0) {
    const auto request = decode<control::Request>(BytesView(packet.data(), size));
    check(request.has_value(), "the launcher comes from the same build as the server");
    obey(*request);
  }
  if (size == 0 || errno != EAGAIN) {
    orphan();
    return;
  }
  loop_.after_turn([this] {
    socket_.async_wait(asio::posix::descriptor_base::wait_read, [this](ErrorCode cancelled) {
      if (!cancelled) {
        read_requests();
      }
    });
  });
}

void ControlLink::obey(const control::Request& request) {
  const std::uint64_t token = request.token;
  std::visit(
      Overloaded{
          [&](const control::Sync&) { reply_after_sync({token, SessionId{}}); },
          [&](const control::Status&) { reply(token, false, loop_.replica().fingerprint()); },
          [&](const control::Expire& expire) {
            loop_.turn().expire(expire.session);
            reply_after_sync({token, expire.session});
          },
          [&](const control::DropReply& drop) {
            reply(token, channels_.drop_next_reply(drop.session));
          },
          [&](const control::Partition& cut) {
            channels_.set_cut(cut);
            peers_.resume_dials();
            reply(token);
          },
          [&](const control::RemoveOnExit& bequest) { bequest_ = bequest.directory; },
      },
      request.command);
}

void ControlLink::reply_after_sync(Waiting waiting) {
  waiting_.emplace(++last_ticket_, waiting);
  loop_.turn().sync(last_ticket_);
}

void ControlLink::synced(std::uint64_t ticket) {
  if (const auto waiting = waiting_.extract(ticket)) {
    reply(waiting.mapped().token, loop_.replica().has_session(waiting.mapped().session));
  }
}

// If the socket is full, nobody is waiting for these replies, or else they will ask again.
void ControlLink::reply(std::uint64_t token, bool found, std::uint64_t fingerprint) {
  const server::Report report = loop_.replica().report();
  const Bytes packet =
      encode(control::Reply{token, report.mode, report.leader, report.applied, fingerprint, found});
  send(socket_.native_handle(), packet.data(), packet.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

}  // namespace covey::runtime
