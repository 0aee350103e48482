#include "core/zookeeper/export.hpp"

#include <filesystem>

#include "core/archive/offline.hpp"
#include "core/cli/commands/commands.hpp"
#include "core/cli/support/source_directories.hpp"
#include "core/cli/support/state_summary.hpp"
#include "core/cli/support/target_directory.hpp"
#include "core/storage/block.hpp"
#include "core/zookeeper/format.hpp"

namespace covey::cli {
namespace {

namespace fs = std::filesystem;

struct ExportArguments {
  std::string source;
  std::optional<std::string> log_dir;
  std::string target;
  bool json = false;
};

fs::path folder_for(const fs::path& target) {
  using zookeeper::kFolderName;
  const bool is_folder = (target / "").parent_path().filename() == kFolderName;
  return is_folder || target.empty() ? target : target / kFolderName;
}

archive::StoredState read_intact(const SourceDirectories& source, std::vector<std::string>& notes) {
  const Logger logger([&notes](LogLevel, std::string_view line) { notes.emplace_back(line); });
  archive::StoredState stored;
  try {
    stored = archive::read_stored(source.data(), source.logs(), logger);
  } catch (const storage::DamageError& damage) {
    throw Failure(ExitCode::damaged, text("{}{}", damage.what(), source.log_dir_hint()));
  } catch (const storage::WrongDirectory& error) {
    throw Failure(ExitCode::damaged, text("{}{}", error.what(), source.log_dir_hint()));
  }
  if (!stored.findings.epochs || stored.findings.epochs->epochs.rebuilding ||
      stored.state->applied() == Zxid{}) {
    throw Failure(ExitCode::damaged, text("{} has not copied the cluster's data yet. Export "
                                          "another member's directory",
                                          source.data().location()));
  }
  return stored;
}

void run_export(const ExportArguments& given) {
  const SourceDirectories source(given.source, given.log_dir);
  source.require_covey_files();
  const fs::path folder = folder_for(given.target);
  require_empty_directory(folder);
  source.require_outside(folder);

  std::vector<std::string> notes;
  const archive::StoredState stored = read_intact(source, notes);
  const std::size_t sessions = stored.state->sessions().size();
  const std::size_t ephemerals = stored.state->tree().ephemeral_count();
  archive::end_sessions(*stored.state);
  const Zxid zxid = zookeeper::write_zookeeper(*stored.state, stored.findings.epochs->epochs,
                                               *open_target(folder));

  const StateSummary summary(*stored.state);
  std::ranges::move(summary.needed_settings(), std::back_inserter(notes));
  if (given.json) {
    print_json(JsonObject{{"zxid", hex_of(zxid)},
                          {"nodes", summary.nodes},
                          {"dropped_sessions", sessions},
                          {"dropped_ephemerals", ephemerals},
                          {"notes", json_array(notes)}});
    return;
  }
  print_line(
      text("Exported {} nodes at zxid {:#x} into {}.", summary.nodes, raw(zxid), folder.native()));
  print_line(text("Sessions left out: {}. Their ephemeral nodes: {}.", sessions, ephemerals));
  for (const std::string& note : notes) {
    print_note(text("Note: {}.", note));
  }
}

}  // namespace

Command export_command() {
  const auto given = std::make_shared<ExportArguments>();
  return {
      .name = "export",
      .summary = "Make a ZooKeeper data directory from a stopped server's",
      .arguments =
          {
              required("DATA_DIR", into(given->source),
                       "The stopped server's dataDir; it is only read"),
              required("ZOOKEEPER_DATA_DIR", into(given->target),
                       "Gets a version-2 folder, which must be new or empty"),
              log_dir_option(given->log_dir),
              json_flag(given->json),
          },
      .notes =
          "Give every ZooKeeper member a copy of the same export, and an empty dataLogDir.\n"
          "Sessions and their ephemeral nodes are left out.",
      .examples = {"covey export /var/lib/covey /var/lib/zookeeper"},
      .run = reporting_damage([given] { run_export(*given); }),
  };
}

}  // namespace covey::cli
