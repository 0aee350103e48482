#include "core/runtime/server/admin_driver.hpp"

#include <algorithm>
#include <boost/asio/post.hpp>
#include <cerrno>
#include <utility>

#include "core/admin/rpc/status.hpp"
#include "core/os/socket.hpp"
#include "core/os/system.hpp"

namespace covey::runtime {
namespace {

constexpr int kLocalAcceptsPerTurn = 16;

}  // namespace

AdminDriver::AdminDriver(Loop& loop, Channels& channels, DiskLanes& lanes, storage::Disk& data_disk,
                         const config::Config& config)
    : loop_(loop),
      channels_(channels),
      config_(config),
      owner_socket_(loop.io()),
      alarm_(loop.io()),
      calls_(loop.replica(), config.options.id, data_disk,
             std::bind_front(&DiskLanes::submit, &lanes)),
      desk_(
          calls_, config.options.policy, [this] { return status(); }, loop.logger()),
      schedule_(config, calls_, std::bind_front(&AdminDriver::post, this), loop.logger()) {
  listen_for_owner();
  post([] {});
}

// The name is random, so that nobody can take it first.
void AdminDriver::listen_for_owner() {
  const std::string name = text("covey-{:016x}", os::random_bits());
  os::Descriptor listener = os::listen_on_abstract(name);
  if (!listener) {
    loop_.logger().warning(
        "Cannot listen on a Unix socket ({}), so backups and changes of members need a super user.",
        os::last_error());
    return;
  }
  socket_name_ = name;
  owner_socket_.assign(listener.release());
}

void AdminDriver::watch_owner_socket() {
  if (!owner_socket_.is_open() || std::exchange(is_watching_, true)) {
    return;
  }
  owner_socket_.async_wait(asio::posix::descriptor_base::wait_read, [this](ErrorCode closed) {
    if (!closed) {
      accept_owners();
    }
  });
}

void AdminDriver::accept_owners() {
  for (int count = 0; count < kLocalAcceptsPerTurn; ++count) {
    os::Descriptor caller = os::accept_connection(owner_socket_.native_handle(), nullptr, 0);
    if (!caller && errno != EAGAIN) {
      is_watching_ = false;  // Until the next advance(): trying again at once would spin.
      return;
    }
    if (!caller) {
      break;
    }
    if (const auto user = os::peer_user(caller.get());
        !user || !os::is_owner_or_root(*user, os::user_id())) {
      continue;
    }
    // A channel only reads and writes, which is the same for any stream socket.
    if (auto socket = adopt_socket(loop_, std::move(caller), tcp::v4()); socket.is_open()) {
      channels_.add_client(
          loop_.turn().accept_client({.ip_address = "local", .is_local_admin = true}),
          std::move(socket), nullptr);
    }
  }
  loop_.after_turn([this] {
    is_watching_ = false;
    watch_owner_socket();
  });
}

void AdminDriver::perform(const server::Effects& effects) {
  const bool has_callbacks = calls_.collect(effects);
  if (desk_.collect(effects) || has_callbacks) {
    post([] {});
  }
}

void AdminDriver::post(std::function<void()> task) {
  asio::post(loop_.io(), [this, task = std::move(task)] {
    loop_.turn();
    task();
    advance();
  });
}

void AdminDriver::advance() {
  loop_.turn();
  watch_owner_socket();
  calls_.run_callbacks(os::wall_time());
  const Instant present = os::now();
  desk_.advance(present);
  schedule_.advance();

  const Instant next =
      std::min(schedule_.next_due(),
               desk_.is_busy() ? present + admin::AdminService::kPollInterval : kNever);
  if (next != kNever) {
    alarm_.expires_after(next - present);
    alarm_.async_wait([this](ErrorCode cancelled) {
      if (!cancelled) {
        advance();
      }
    });
  }
}

protocol::ServerStatus AdminDriver::status() const {
  protocol::ServerStatus status = admin::status_of(loop_.replica(), config_);
  status.uid = os::user_id();
  status.local_socket = socket_name_;
  return status;
}

}  // namespace covey::runtime
