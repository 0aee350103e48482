#include "core/runtime/server/backup_schedule.hpp"

#include <algorithm>
#include <utility>

#include "core/archive/backup_rotation.hpp"
#include "core/os/posix_disk.hpp"
#include "core/os/signals.hpp"
#include "core/os/system.hpp"

namespace covey::runtime {
namespace {

constexpr Milliseconds kRetryDelay{60'000};

}  // namespace

BackupSchedule::BackupSchedule(const config::Config& config, admin::AsyncReplica& replica,
                               Post post, Logger logger)
    : config_(config),
      replica_(replica),
      post_(std::move(post)),
      logger_(std::move(logger)),
      report_{.interval =
                  config.backup_directory.empty() ? Milliseconds{} : config.backup_interval},
      due_(config.backup_directory.empty() ? kNever : os::now()) {}

void BackupSchedule::advance() {
  if (os::now() < due_) {
    return;
  }
  due_ = os::now() + report_.interval;
  if (std::exchange(is_busy_, true)) {
    ++report_.failures;
    logger_.warning("Skipping a backup, because the last one still waits for a leader or a disk.");
  } else if (has_resumed_) {
    replica_.sync([this] { take(); });
  } else {
    replica_.sync([this] { resume(); });  // After a sync, the cluster has its id.
  }
}

// Continues the schedule from the newest backup on disk. A server that restarts often must neither
// go without backups nor push the older ones out.
void BackupSchedule::resume() {
  run_in_worker(
      [cluster = replica_.replica().report().cluster, id = config_.options.id](
          storage::Disk& disk, const std::stop_token& /*stop*/) {
        const auto kept = archive::BackupRotation(disk, cluster, id).list();
        return kept.empty() ? WallTime{} : kept.back().taken;
      },
      [this] {
        has_resumed_ = true;
        const Milliseconds age{raw(os::wall_time()) - raw(report_.last_success)};
        due_ = os::now() + report_.interval - std::clamp(age, Milliseconds{}, report_.interval);
      });
}

void BackupSchedule::take() {
  replica_.open_backup(
      [this](const std::shared_ptr<archive::BackupSource>& source, const std::string& problem) {
        if (!source) {
          post_([this, problem] { fail(problem); });  // Posting sets the timer for the retry.
          return;
        }
        const archive::BackupLabel label = source->label();
        run_in_worker(
            [source, label, kept = config_.backups_kept](storage::Disk& disk,
                                                         const std::stop_token& stop) {
              if (!archive::BackupRotation(disk, label.cluster, label.server)
                       .add(*source, kept, stop)) {
                throw storage::StorageError("the server is stopping");
              }
              return label.taken;
            },
            [this, label] {
              logger_.info("Backed up zxid {:#x} as {}.", raw(label.zxid),
                           archive::BackupRotation::name_for(label));
            });
      });
}

void BackupSchedule::run_in_worker(Work work, std::function<void()> on_success) {
  worker_ = os::start_thread_without_signals(
      [this, work = std::move(work),
       on_success = std::move(on_success)](const std::stop_token& stop) {
        try {
          const WallTime newest = work(*os::open_backup_disk(config_.backup_directory), stop);
          post_([this, newest, on_success] {
            is_busy_ = false;
            report_.last_success = newest;
            on_success();
          });
        } catch (const std::runtime_error& error) {
          post_([this, cause = std::string{error.what()}] { fail(cause); });
        }
      });
}

void BackupSchedule::fail(std::string_view cause) {
  is_busy_ = false;
  ++report_.failures;
  due_ = std::min(due_, os::now() + kRetryDelay);
  logger_.error("A scheduled backup failed: {}. See backup.directory.", cause);
}

}  // namespace covey::runtime
