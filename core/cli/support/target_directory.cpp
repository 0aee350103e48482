#include "core/cli/support/target_directory.hpp"

#include "core/base/text.hpp"
#include "core/cli/support/exit.hpp"
#include "core/os/files.hpp"
#include "core/os/posix_disk.hpp"

namespace covey::cli {

namespace fs = std::filesystem;

void require_empty_directory(const fs::path& directory) {
  if (directory.empty()) {
    throw Failure(ExitCode::usage, "the target directory's name is empty. Give a path");
  }
  if (!fs::exists(directory)) {
    return;
  }
  if (!fs::is_directory(directory)) {
    throw Failure(ExitCode::conflict,
                  text("{} is not a directory. Choose another path", directory.native()));
  }
  for (const fs::path& entry : fs::directory_iterator(directory)) {
    if (entry.filename() != "myid" && entry.filename() != "lost+found") {
      throw Failure(
          ExitCode::conflict,
          text("{} already holds \"{}\", and nothing is ever overwritten. Stop its server "
               "and move everything but myid away, or choose a new directory",
               directory.native(), entry.filename().native()));
    }
  }
}

Argument clients_gone_flag(bool& given) {
  return flag("--clients-gone", given,
              "No client of the old cluster is running, so locks need not wait for them");
}

std::unique_ptr<storage::Disk> open_target(const fs::path& directory) {
  os::act_as_owner_of(fs::absolute(directory));
  auto disk = os::open_disk(directory);
  require_empty_directory(directory);
  return disk;
}

}  // namespace covey::cli
