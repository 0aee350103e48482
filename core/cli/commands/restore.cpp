#include "core/archive/restore.hpp"

#include <filesystem>

#include "core/cli/commands/commands.hpp"
#include "core/cli/support/backup_file.hpp"
#include "core/cli/support/progress_bar.hpp"
#include "core/cli/support/source_directories.hpp"
#include "core/cli/support/target_directory.hpp"
#include "core/os/posix_disk.hpp"
#include "core/os/system.hpp"

namespace covey::cli {
namespace {

namespace fs = std::filesystem;

struct RestoreArguments {
  std::string file;
  std::optional<std::string> directory;
  bool check = false;
  bool clients_gone = false;
  bool json = false;
};

void restore(const RestoreArguments& given) {
  const auto& directory = given.directory;
  if (!given.check && !directory) {
    throw Failure(ExitCode::usage, "give the DATA_DIR to restore into, or --check");
  }
  if (directory) {
    require_empty_directory(*directory);
  }
  archive::Backup backup = read_backup_file(given.file);
  const tree::State& state = *backup.state;
  const std::size_t sessions = state.sessions().size();
  const std::size_t ephemerals = state.tree().ephemeral_count();
  const std::size_t nodes = state.tree().size() - ephemerals;
  if (!given.check) {
    archive::restore(
        backup, *open_target(*directory), os::wall_time(),
        given.clients_gone ? archive::OldClients::are_gone : archive::OldClients::may_hold_locks);
  }

  const std::string zxid = hex_of(backup.label.zxid);
  const std::string cluster = text("{:016x}", raw(backup.label.cluster));
  if (given.json) {
    print_json(JsonObject{{"zxid", zxid},
                          {"cluster", cluster},
                          {"taken", time_text(backup.label.taken)},
                          {"nodes", nodes},
                          {"dropped_sessions", sessions},
                          {"dropped_ephemerals", ephemerals}});
    return;
  }
  const std::string contents = text("{} nodes at zxid {}, taken from cluster {} at {}", nodes, zxid,
                                    cluster, time_text(backup.label.taken));
  if (given.check) {
    print_line(text("The backup is intact: {}.", contents));
    return;
  }
  print_line(text("Restored {}.", contents));
  print_line(text("Sessions dropped: {}. Ephemeral nodes dropped: {}.", sessions, ephemerals));
  if (!given.clients_gone) {
    print_line(
        "The new cluster grants no lock and creates no ephemeral node for maxSessionTimeout, "
        "because old clients may believe that they still hold theirs.");
  }
  print_line(
      "Restore the same file on every member, with the same options. Empty any dataLogDir, and "
      "start them all.");
}

}  // namespace

Command restore_command() {
  const auto given = std::make_shared<RestoreArguments>();
  return {
      .name = "restore",
      .summary = "Make a data directory from a backup",
      .arguments = {required("FILE", into(given->file),
                             "A file from `covey backup`, or a scheduled backup"),
                    optional("DATA_DIR", into(given->directory),
                             "New, or holding nothing but myid"),
                    flag("--check", given->check, "Verify the backup, and write nothing"),
                    clients_gone_flag(given->clients_gone), json_flag(given->json)},
      .notes =
          "Stop every member, and restore the same file on each. They form a new cluster,\n"
          "without the old sessions and their locks, and with higher zxids and tokens.",
      .examples = {"covey restore monday.backup /var/lib/covey",
                   "covey restore --check monday.backup"},
      .run = reporting_damage([given] { restore(*given); }),
  };
}

}  // namespace covey::cli
