#include "core/launcher/control_link.hpp"

#include <boost/asio/posix/stream_descriptor.hpp>
#include <filesystem>
#include <map>
#include <memory>

#include "core/base/check.hpp"
#include "core/base/codec.hpp"
#include "core/base/overloaded.hpp"
#include "core/launcher/fault_injector.hpp"
#include "core/os/process.hpp"
#include "core/os/socket.hpp"

namespace covey::launcher {
namespace {

// Removes the cluster's temporary directory, if the launcher has died and cannot.
struct OrphanCleanup {
  ~OrphanCleanup() {
    // Every server of the cluster does this at once, so one attempt may fail.
    std::error_code error;
    for (int attempt = 0; is_orphaned && attempt < 10 && std::filesystem::exists(directory, error);
         ++attempt) {
      std::filesystem::remove_all(directory, error);
    }
  }

  std::string directory;
  bool is_orphaned = false;
};

// A server's end of the control socket.
class ControlLink final : public FaultInjector {
 public:
  // The end of the socket is not enough to tell of the launcher's death. A paused server would not
  // see it, and a fork of the launcher would hold the socket open. So the kernel is asked to send
  // SIGCONT when the parent dies. To a paused process it also sends SIGHUP.
  ControlLink(runtime::Loop& loop, int socket, OrphanCleanup& cleanup)
      : FaultInjector(loop), loop_(loop), socket_(loop.io(), socket), cleanup_(cleanup) {
    const int parent = os::parent_process_id();
    loop.on_signals({SIGCONT, SIGHUP}, [this, parent](int /*signal*/) {
      if (os::parent_process_id() != parent) {
        stop_as_orphan();
      }
    });
    os::signal_on_parent_death(SIGCONT);
    read_requests();  // A partition that was already in place must hold from the first turn.
    if (os::parent_process_id() != parent || !os::is_creator_alive(socket)) {
      stop_as_orphan();
    }
  }

  // The launcher hears of a sync only after the clients have been sent the turn's output.
  void rewrite(server::Effects& effects) override {
    FaultInjector::rewrite(effects);
    for (const std::uint64_t token : effects.synced) {
      if (const auto synced = syncing_.extract(token)) {
        loop_.after_turn([this, sync = synced.mapped()] {
          reply(sync.request_token, loop_.replica().has_session(sync.session));
        });
      }
    }
  }

 private:
  struct PendingSync {
    std::uint64_t request_token;
    SessionId session;
  };

  void read_requests() {
    while (const auto packet =
               os::receive_packet(socket_.native_handle(), control::kMaxMessageBytes)) {
      if (packet->empty()) {
        stop_as_orphan();
        return;
      }
      const auto request = decode<control::Request>(*packet);
      check(request.has_value(), "the launcher comes from the same build as the server");
      handle(request->token, request->command);
    }
    loop_.after_turn([this] {
      socket_.async_wait(net::asio::posix::descriptor_base::wait_read,
                         [this](net::ErrorCode cancelled) {
                           if (!cancelled) {
                             read_requests();
                           }
                         });
    });
  }

  void handle(std::uint64_t token, const control::Command& command) {
    std::visit(
        Overloaded{
            [&](const control::Sync&) { reply_after_sync({token, SessionId{}}); },
            [&](const control::Status&) { reply(token, false, loop_.replica().fingerprint()); },
            [&](const control::Ping&) { reply(token); },
            [&](const control::Expire& expire) {
              loop_.turn().expire(expire.session);
              reply_after_sync({token, expire.session});
            },
            [&](const control::DropReply& drop) { reply(token, drop_next_reply(drop.session)); },
            [&](const control::Partition& partition) { set_partition(partition); },
            [&](const control::RemoveOnExit& remove) { cleanup_.directory = remove.directory; },
        },
        command);
  }

  void reply_after_sync(PendingSync sync) {
    syncing_.emplace(++last_sync_token_, sync);
    loop_.turn().sync(last_sync_token_);
  }

  // A full socket drops the reply. Then either nobody is waiting for it, or the launcher asks
  // again.
  void reply(std::uint64_t token, bool found = false, std::uint64_t fingerprint = 0) {
    const server::Report report = loop_.replica().report();
    os::send_packet(socket_.native_handle(),
                    encode(control::Reply{token, report.mode, report.leader, report.applied,
                                          fingerprint, found}));
  }

  void stop_as_orphan() {
    if (!std::exchange(cleanup_.is_orphaned, true)) {
      loop_.logger().info("Stopping, because the launcher has gone.");
      loop_.stop();
    }
  }

  runtime::Loop& loop_;
  net::asio::posix::stream_descriptor socket_;
  OrphanCleanup& cleanup_;
  std::map<std::uint64_t, PendingSync> syncing_;
  std::uint64_t last_sync_token_ = 0;
};

}  // namespace

// The server destroys its HostOptions last, so the clean-up runs once the server's files are
// closed.
void attach_to_launcher(runtime::Server::HostOptions& host, int socket) {
  host.connect_launcher = [socket,
                           cleanup = std::make_shared<OrphanCleanup>()](runtime::Loop& loop) {
    return std::make_unique<ControlLink>(loop, socket, *cleanup);
  };
}

}  // namespace covey::launcher
