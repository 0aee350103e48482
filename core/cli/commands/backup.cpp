#include "core/archive/backup.hpp"

#include <filesystem>

#include "core/cli/commands/commands.hpp"
#include "core/cli/support/admin_call.hpp"
#include "core/cli/support/progress_bar.hpp"
#include "core/os/posix_disk.hpp"
#include "core/os/signals.hpp"
#include "core/os/system.hpp"

namespace covey::cli {
namespace {

namespace fs = std::filesystem;

struct BackupArguments : ClientArguments {
  std::string file;
};

// An empty file, as mktemp makes, has nothing to lose.
void require_replaceable(storage::Disk& directory, const fs::path& path) {
  if (fs::exists(path) &&
      !(fs::is_regular_file(path) &&
        (fs::is_empty(path) || archive::is_backup(*directory.open(path.filename()))))) {
    throw Failure(ExitCode::conflict, text("{} exists and is not a Covey backup. Name another file",
                                           printable(path.native())));
  }
}

void back_up(const BackupArguments& arguments) {
  const ConnectOptions route = connect_options_of(arguments.connection);
  if (!route.options.chroot.empty()) {
    print_note(text("A backup holds the whole tree, not just {}.", route.options.chroot));
  }
  if (arguments.file == "-" || !fs::path(arguments.file).has_filename()) {
    throw Failure(ExitCode::usage,
                  "a backup needs the name of a file, so that it can be read back");
  }
  const fs::path path = fs::weakly_canonical(fs::absolute(arguments.file));
  const auto directory = os::open_shared_disk(path.parent_path());
  require_replaceable(*directory, path);

  const std::string tag = text("{:016x}", os::random_bits());
  std::optional<archive::BackupDraft> draft(std::in_place, *directory, path.filename(), tag);
  os::remove_if_interrupted(path.parent_path() / draft->draft_name());
  {
    ProgressBar progress("Backing up", 0, ProgressBar::Unit::bytes);
    run_admin_call(route, {.request = protocol::TakeBackup{timeout_ms(route)},
                           .is_idempotent = true,
                           .on_attempt = [&] { draft.emplace(*directory, path.filename(), tag); },
                           .on_piece =
                               [&](const protocol::BackupChunk& piece) {
                                 draft->append(piece.bytes);
                                 progress.set(draft->size(), piece.expected_bytes);
                               }});
  }
  require_replaceable(*directory, path);
  archive::BackupLabel label;
  try {
    label = draft->commit();
  } catch (const storage::DamageError& damage) {
    throw Failure(ExitCode::damaged, text("{}. It has been discarded", damage.what()));
  }

  const std::string zxid = hex_of(label.zxid);
  if (arguments.json) {
    print_json(JsonObject{{"file", path.native()},
                          {"zxid", zxid},
                          {"bytes", draft->size()},
                          {"cluster", text("{:016x}", raw(label.cluster))},
                          {"server", raw(label.server)},
                          {"taken", time_text(label.taken)}});
  } else {
    print_line(text("Backed up zxid {} from server {} to {} ({}).", zxid, raw(label.server),
                    arguments.file, size_text(draft->size())));
  }
}

}  // namespace

Command backup_command() {
  const auto arguments = std::make_shared<BackupArguments>();
  return {
      .name = "backup",
      .summary = "Save the whole tree of a running ensemble in one file",
      .arguments = {required("FILE", into(arguments->file), "New, or an older backup to replace"),
                    json_flag(arguments->json)},
      .connection = connection_arguments(arguments->connection),
      .notes =
          "It holds every write that was acknowledged before the command began. It needs a\n"
          "super user, or a server's own user (or root) on that server's host.",
      .examples = {"covey backup /srv/backups/monday.backup",
                   "covey backup --servers db1,db2,db3 --digest-file super.txt monday.backup"},
      .run = [arguments] { back_up(*arguments); },
  };
}

}  // namespace covey::cli
