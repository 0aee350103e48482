#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <thread>

#include "core/admin/rpc/async_replica.hpp"
#include "core/admin/server_info.hpp"
#include "core/config/config.hpp"

namespace covey::runtime {

// Takes a backup at each interval. The files are written on a thread of their own, because their
// directory may be a slow network mount, and no failure there stops the server.
class BackupSchedule {
 public:
  // From any thread: has the task run on the loop, during a turn.
  using Post = std::function<void(std::function<void()>)>;

  BackupSchedule(const config::Config& config, admin::AsyncReplica& calls, Post post,
                 Logger logger);

  // During a turn, at next_due() or sooner.
  void advance();
  [[nodiscard]] Instant next_due() const { return due_; }
  [[nodiscard]] admin::BackupStats report() const { return report_; }

 private:
  // Returns the time of the newest good backup.
  using Work = std::function<WallTime(storage::Disk&, const std::stop_token&)>;

  void resume();
  void take();
  void run_in_worker(Work work, std::function<void()> on_success);
  void fail(std::string_view cause);

  const config::Config& config_;
  admin::AsyncReplica& calls_;
  Post post_;
  Logger logger_;
  admin::BackupStats report_;
  Instant due_;
  bool has_resumed_ = false;
  bool is_busy_ = false;
  std::jthread worker_;
};

}  // namespace covey::runtime
