#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <thread>

#include "core/admin/rpc/async_replica.hpp"
#include "core/admin/server_info.hpp"
#include "core/config/config.hpp"

namespace covey::runtime {

// Takes a backup at each interval. A worker thread writes the files, because their directory may be
// a slow network mount. No failure there stops the server.
class BackupSchedule {
 public:
  // Runs a task on the loop, during a turn. Any thread may call it.
  using Post = std::function<void(std::function<void()>)>;

  BackupSchedule(const config::Config& config, admin::AsyncReplica& replica, Post post,
                 Logger logger);

  // Call it during a turn, no later than next_due().
  void advance();
  [[nodiscard]] Instant next_due() const { return due_; }
  [[nodiscard]] admin::BackupStats report() const { return report_; }

 private:
  // Runs on the worker thread, and returns the time of the newest good backup.
  using Work = std::function<WallTime(storage::Disk&, const std::stop_token&)>;

  void resume();
  void take();
  void run_in_worker(Work work, std::function<void()> on_success);
  void fail(std::string_view cause);

  const config::Config& config_;
  admin::AsyncReplica& replica_;
  Post post_;
  Logger logger_;
  admin::BackupStats report_;
  Instant due_;
  bool has_resumed_ = false;
  bool is_busy_ = false;
  std::jthread worker_;
};

}  // namespace covey::runtime
