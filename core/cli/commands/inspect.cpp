#include "core/archive/inspect.hpp"

#include <filesystem>

#include "core/archive/backup.hpp"
#include "core/cli/commands/commands.hpp"
#include "core/cli/support/dump.hpp"
#include "core/cli/support/progress_bar.hpp"
#include "core/cli/support/source_directories.hpp"
#include "core/cli/support/state_summary.hpp"
#include "core/cli/support/table.hpp"
#include "core/os/posix_disk.hpp"

namespace covey::cli {
namespace {

namespace fs = std::filesystem;

struct InspectArguments {
  std::string source;
  std::optional<std::string> log_dir;
  bool tree = false;
  bool log = false;
  DumpPrinter printer;
};

// Collects the same facts as a JSON object and as a table.
struct FactSheet {
  template <typename Value>
  void add(std::string_view key, std::string title, const Value& value) {
    json[key] = value;
    table.add({std::move(title), text("{}", value)});
  }

  void add_state(const tree::State& state) {
    const StateSummary totals(state);
    add("zxid", "Last zxid", hex_of(state.applied()));
    totals.add_to(json);
    table.add({"Holds", text("{}; {} of data", totals.str(), size_text(totals.data_bytes))});
  }

  JsonObject json;
  Table table{{"", ""}};
};

void add_epochs(const storage::EpochsFile& file, FactSheet& facts) {
  const storage::DirectoryOwner& owner = file.owner;
  const storage::Epochs& epochs = file.epochs;
  std::string_view kind = owner.standalone ? "standalone" : "member";
  if (owner.id == kNoServer) {
    kind = "seed";
  } else if (epochs.rebuilding) {
    kind = "rebuilding";
  }
  facts.add("kind", "Kind", kind);
  if (owner.id != kNoServer && !owner.standalone) {
    facts.add("member", "Member", raw(owner.id));
  }
  if (epochs.cluster != ClusterId{}) {
    facts.add("cluster", "Cluster", text("{:016x}", raw(epochs.cluster)));
  }
  if (epochs.seed != 0) {
    facts.add("seed", "Seed", text("{:016x}", epochs.seed));
  }
  facts.add("feature_level", "Feature level", file.feature_level);
  facts.add("current_epoch", "Current epoch", raw(epochs.current));
  facts.add("accepted_epoch", "Accepted epoch", raw(epochs.accepted));
}

// Says what the inspection means, and what to do next.
std::string advice_on(const archive::Inspection& inspection) {
  using Verdict = archive::Inspection::Verdict;
  constexpr std::string_view kSetAsideAdvice =
      " The *.damaged files are not used. Remove them once the cluster is healthy; until then "
      "`covey recover --salvage` can read them.";
  const std::string_view set_aside = inspection.has_files_set_aside ? kSetAsideAdvice : "";
  const bool is_member = inspection.epochs && !inspection.epochs->owner.standalone;
  switch (inspection.verdict) {
    case Verdict::loses_writes:
      return text(
          "The history is intact only up to zxid {:#x}. {} If no better copy or backup exists, "
          "`covey recover --salvage` keeps the intact part.{}",
          raw(inspection.intact_through),
          is_member
              ? "Start the member anyway: it has no vote until it has copied the leader's data."
              : "The server refuses to start.",
          set_aside);
    case Verdict::rebuilding:
      return text(
          "Start it beside a majority, and it copies the leader's data. If no majority has its "
          "data, see `covey recover --help`, and its --salvage.{}",
          set_aside);
    case Verdict::unfinished: return "The server refuses to start. Run that command again.";
    case Verdict::wrong_directory: return "The server refuses to start, and changes nothing.";
    case Verdict::starts: break;
  }
  return text("{}{}",
              inspection.problems.empty()
                  ? "The directory is sound."
                  : "No write is lost. The server starts, and replaces the damaged files.",
              set_aside);
}

void print_inspection(const archive::Inspection& inspection, bool as_json) {
  FactSheet facts;
  if (inspection.epochs) {
    add_epochs(*inspection.epochs, facts);
  }
  if (inspection.state) {
    facts.add("committed_zxid", "Known committed", hex_of(inspection.known_committed));
    facts.add_state(*inspection.state);
  }
  JsonArray files;
  Table table({"FILE", ">SIZE", "HOLDS"});
  for (const auto& [name, bytes, holds, damaged] : inspection.files) {
    files.push_back(JsonObject{
        {"name", name}, {"bytes", json_or_null(bytes)}, {"holds", holds}, {"damaged", damaged}});
    table.add({name, bytes ? size_text(*bytes) : "", damaged ? "DAMAGED" : holds});
  }
  if (as_json) {
    facts.json.insert({{"files", files},
                       {"problems", json_array(inspection.problems)},
                       {"notes", json_array(inspection.notes)},
                       {"advice", advice_on(inspection)}});
    print_json(facts.json);
    return;
  }
  print(text("{}\n{}\n", facts.table.str(), table.str()));
  for (const std::string& problem : inspection.problems) {
    print_line(problem + '.');
  }
  for (const std::string& note : inspection.notes) {
    print_line(text("A start would warn: {}.", note));
  }
  print_line(advice_on(inspection));
}

void inspect_directory(const InspectArguments& given) {
  const SourceDirectories source(given.source, given.log_dir);
  source.require_covey_files();
  archive::Inspection inspection =
      archive::inspect(source.data(), source.logs(), ProgressBar("Verifying", 0).callback());
  if (!inspection.problems.empty()) {
    inspection.problems.back() += source.log_dir_hint();
  }

  if (given.log) {
    archive::for_each_logged(source.data(), source.logs(),
                             std::bind_front(&DumpPrinter::print_transaction, given.printer));
  } else if (!given.tree) {
    print_inspection(inspection, given.printer.as_json);
  } else if (inspection.state) {
    given.printer.print_tree(inspection.state->tree());
  }
  if (!inspection.problems.empty()) {
    throw Failure(ExitCode::damaged, given.log || given.tree ? inspection.problems.back() : "");
  }
}

void inspect_backup(const InspectArguments& given) {
  if (given.log || given.log_dir) {
    throw Failure(ExitCode::usage, "a backup has no log, so leave out --log and --log-dir");
  }
  const fs::path path = fs::absolute(given.source);
  const auto [label, state] =
      archive::read_backup(*os::open_shared_disk(path.parent_path()), path.filename());
  if (given.tree) {
    given.printer.print_tree(state->tree());
    return;
  }
  FactSheet facts;
  facts.add("kind", "Kind", "backup");
  facts.add("member", "From member", raw(label.server));
  facts.add("cluster", "Cluster", text("{:016x}", raw(label.cluster)));
  facts.add("taken", "Taken", time_text(label.taken));
  facts.add_state(*state);
  if (given.printer.as_json) {
    facts.json["problems"] = JsonArray{};
    print_json(facts.json);
  } else {
    print(text("{}\nThe backup is sound.\n", facts.table.str()));
  }
}

void run_inspect(const InspectArguments& given) {
  if (given.tree && given.log) {
    throw Failure(ExitCode::usage, "choose either --tree or --log");
  }
  if (given.printer.with_data && !given.tree && !given.log) {
    throw Failure(ExitCode::usage, "--data needs --tree or --log");
  }
  if (fs::is_regular_file(given.source)) {
    inspect_backup(given);
  } else {
    inspect_directory(given);
  }
}

}  // namespace

Command inspect_command() {
  const auto given = std::make_shared<InspectArguments>();
  return {
      .name = "inspect",
      .summary = "Verify a stopped server's data directory or a backup, and print what it holds",
      .arguments =
          {
              required("PATH", into(given->source),
                       "A data directory or a backup; it is only read"),
              log_dir_option(given->log_dir),
              flag("--tree", given->tree, "Print every node, a line each"),
              flag("--log", given->log, "Print every transaction in the log, a line each"),
              flag("--data", given->printer.with_data,
                   "With --tree or --log, print the nodes' data too"),
              json_flag(given->printer.as_json),
          },
      .notes = "The exit status is 0 if all is sound, and 8 if anything is damaged.",
      .examples = {"covey inspect /var/lib/covey",
                   "covey inspect /var/lib/covey --log | grep /locks/billing",
                   "covey inspect monday.backup --tree --data --json"},
      .run = reporting_damage([given] { run_inspect(*given); }),
  };
}

}  // namespace covey::cli
