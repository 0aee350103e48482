#include "core/cli/support/source_directories.hpp"

#include <algorithm>
#include <utility>

#include "core/cli/support/exit.hpp"
#include "core/os/posix_disk.hpp"
#include "core/storage/block.hpp"
#include "core/storage/epochs.hpp"
#include "core/storage/segment.hpp"
#include "core/storage/snapshot.hpp"
#include "core/zookeeper/format.hpp"

namespace covey::cli {
namespace {

namespace fs = std::filesystem;

std::unique_ptr<storage::Disk> open_existing(const fs::path& directory) {
  if (!fs::is_directory(directory)) {
    throw Failure(ExitCode::not_found, text("there is no directory {}", directory.native()));
  }
  return os::open_disk_to_read(directory);
}

}  // namespace

SourceDirectories::SourceDirectories(const fs::path& data, const std::optional<fs::path>& logs)
    : data_(open_existing(data)), logs_(logs ? open_existing(*logs) : nullptr) {
  if (logs && fs::equivalent(data, *logs)) {
    logs_.reset();
  }
}

void SourceDirectories::require_covey_files() const {
  if (data().open(storage::kEpochsFileName) || !list_snapshots(data()).empty() ||
      !list_segments(logs()).empty()) {
    return;
  }
  const bool zookeepers = fs::exists(fs::path(data().location()) / zookeeper::kFolderName);
  throw Failure(ExitCode::not_found,
                text("{} holds none of Covey's files{}", data().location(),
                     zookeepers ? ". It holds ZooKeeper's, which `covey import` reads" : ""));
}

std::string_view SourceDirectories::log_dir_hint() const {
  return !logs_ && list_segments(data()).empty()
             ? ". If zoo.cfg has a dataLogDir, name it with --log-dir"
             : "";
}

void SourceDirectories::require_outside(const fs::path& target) const {
  const fs::path inner = fs::weakly_canonical(fs::absolute(target));
  for (const storage::Disk* disk : {&data(), &logs()}) {
    const fs::path outer = fs::canonical(disk->location());
    if (std::ranges::mismatch(outer, inner).in1 == outer.end()) {
      throw Failure(
          ExitCode::conflict,
          text("{} is inside {}, which must not be changed. Choose a directory outside it",
               target.native(), outer.native()));
    }
  }
}

Argument log_dir_option(std::optional<std::string>& directory) {
  return option("--log-dir", "DIR", into(directory), "The source's dataLogDir, if it has one");
}

std::function<void()> reporting_damage(std::function<void()> run) {
  return [run = std::move(run)] {
    try {
      run();
    } catch (const storage::DamageError& damage) {
      throw Failure(ExitCode::damaged, damage.what());
    }
  };
}

}  // namespace covey::cli
