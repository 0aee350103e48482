#pragma once

#include <boost/asio/posix/stream_descriptor.hpp>
#include <functional>
#include <string>

#include "core/admin/rpc/service.hpp"
#include "core/runtime/server/backup_schedule.hpp"
#include "core/runtime/server/channels.hpp"
#include "core/runtime/server/disk_lanes.hpp"

namespace covey::runtime {

// Drives the operator's channel and the scheduled backups, and listens for the server's owner.
class AdminDriver {
 public:
  AdminDriver(Loop& loop, Channels& channels, DiskLanes& lanes, storage::Disk& data_disk,
              const config::Config& config);

  // After the channels have performed theirs.
  void perform(const server::Effects& effects);

  [[nodiscard]] admin::BackupStats backups() const { return schedule_.report(); }

 private:
  void listen_for_owner();
  void watch_owner_socket();
  void accept_owners();
  void post(std::function<void()> task);
  void advance();
  [[nodiscard]] protocol::ServerStatus status() const;

  Loop& loop_;
  Channels& channels_;
  const config::Config& config_;
  std::string socket_name_;
  asio::posix::stream_descriptor owner_socket_;
  bool is_watching_ = false;
  asio::steady_timer alarm_;
  admin::AsyncReplica calls_;
  admin::AdminService desk_;
  BackupSchedule schedule_;
};

}  // namespace covey::runtime
