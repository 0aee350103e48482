#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/admin/rpc/service.hpp"
#include "core/net/acceptor.hpp"
#include "core/runtime/server/backup_schedule.hpp"
#include "core/runtime/server/channels.hpp"
#include "core/runtime/server/disk_lanes.hpp"
#include "core/runtime/server/word_responder.hpp"

namespace covey::runtime {

// Drives the admin RPC, the four-letter words and the scheduled backups. It also listens on the
// Unix socket where the server's own user, and root, may make admin requests without logging in.
class AdminDriver {
 public:
  AdminDriver(Loop& loop, Channels& channels, DiskLanes& lanes, storage::Disk& data_disk,
              AdminScheduler& scheduler, admin::ServerInfo& info);

  // Call it after Channels::perform().
  void perform(const server::Effects& effects);

  [[nodiscard]] admin::BackupStats backups() const { return schedule_.report(); }

 private:
  void listen_for_owner();
  void accept_owner(net::Stream stream);
  // Runs the task and then advance(), in a later turn. Any thread may call it.
  void post(std::function<void()> task);
  void advance();
  [[nodiscard]] protocol::ServerStatus status() const;

  Loop& loop_;
  Channels& channels_;
  const config::Config& config_;
  std::string socket_name_;
  std::optional<net::Acceptor> owner_socket_;
  net::asio::steady_timer timer_{loop_.io()};
  admin::AsyncReplica replica_;
  admin::AdminService service_;
  WordResponder words_;
  BackupSchedule schedule_;
};

}  // namespace covey::runtime
