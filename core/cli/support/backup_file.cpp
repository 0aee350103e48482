#include "core/cli/support/backup_file.hpp"

#include <filesystem>

#include "core/base/text.hpp"
#include "core/cli/support/exit.hpp"
#include "core/cli/support/progress_bar.hpp"
#include "core/os/posix_disk.hpp"

namespace covey::cli {

namespace fs = std::filesystem;

archive::Backup read_backup_file(const std::string& file) {
  if (!fs::is_regular_file(file)) {
    throw fs::exists(file) ? Failure(ExitCode::usage, printable(file) + " is not a regular file")
                           : Failure(ExitCode::not_found, printable(file) + " does not exist");
  }
  const fs::path path = fs::canonical(file);
  ProgressBar progress("Checking", 0, ProgressBar::Unit::bytes);
  return archive::read_backup(*os::open_shared_disk(path.parent_path()), path.filename(),
                              progress.callback());
}

}  // namespace covey::cli
