#include "core/archive/inspect.hpp"

#include <algorithm>
#include <utility>

#include "core/archive/offline.hpp"
#include "core/storage/log_reader.hpp"
#include "core/storage/reserve.hpp"
#include "core/storage/set_aside.hpp"
#include "core/storage/snapshot.hpp"

namespace covey::archive {
namespace {

using storage::DamageError;
using storage::Disk;
using storage::SegmentSpan;

// Visits the span's entries, and returns whether the span ends with a torn write.
bool read_span(Disk& log_disk, const SegmentSpan& span,
               const std::function<void(const storage::LogEntry&)>& visit) {
  storage::SegmentReader reader(log_disk, span);
  while (const auto entry = reader.next()) {
    visit(*entry);
  }
  return (!span.end || reader.last() < *span.end) && reader.check_tail();
}

class Inspector {
 public:
  explicit Inspector(const storage::Directories& directories) : directories_(directories) {}

  Inspection run(const storage::OnProgress& progress) && {
    const std::vector<Zxid> snapshots = list_snapshots(directories_.data);
    const std::vector<SegmentSpan> spans = storage::all_spans(directories_);
    const auto report_progress = [&] {
      if (progress) {
        progress(result_.files.size(), 3 + snapshots.size() + spans.size());
      }
    };
    verify(directories_.data, storage::kEpochsFileName, [this] {
      result_.epochs = load_epochs(directories_.data);
      return "the ids of the server and the cluster, and the epochs";
    });
    verify(directories_.data, storage::kWatermarksFileName, [this] {
      return text("the log was synced up to {:#x}",
                  raw(load_watermarks(directories_.data)->log.synced));
    });
    for (const Zxid zxid : snapshots) {
      verify(directories_.data, storage::snapshot_name(zxid),
             [&] { return describe_snapshot(zxid); });
      report_progress();
    }
    for (const SegmentSpan& span : spans) {
      verify(directories_.log, span.segment.name(), [&] { return describe_segment(span); });
      report_progress();
    }
    for (Disk* disk : directories_.each()) {
      list_others(*disk);
    }
    replay();
    return std::move(result_);
  }

 private:
  void verify(Disk& disk, const std::string& name, const std::function<std::string()>& describe) {
    InspectedFile inspected{name};
    try {
      const auto file = disk.open(name);
      if (!file) {
        return;
      }
      inspected.bytes = file->size();
      inspected.holds = describe();
    } catch (const DamageError& damage) {
      inspected.damaged = true;
      add_problem(damage.what());
    } catch (const storage::Unreadable& error) {
      inspected.damaged = true;
      add_problem(error.what());
    }
    result_.files.push_back(std::move(inspected));
  }

  std::string describe_snapshot(Zxid zxid) {
    if (const auto damage = verify_snapshot(directories_.data, zxid)) {
      throw DamageError(*damage);
    }
    return text("the state at {:#x}", raw(zxid));
  }

  std::string describe_segment(const SegmentSpan& span) {
    std::optional<Zxid> first;
    Zxid last{};
    const bool torn = read_span(directories_.log, span, [&](const storage::LogEntry& entry) {
      first = first.value_or(entry.first());
      last = entry.last();
    });
    return (first ? text("{:#x} to {:#x}", raw(*first), raw(last)) : "no transactions") +
           (torn ? ", then an unfinished write" : "");
  }

  void list_others(Disk& disk) {
    std::vector<std::string> names = disk.list();
    std::ranges::sort(names);
    for (const std::string& name : names) {
      if (std::ranges::find(result_.files, name, &InspectedFile::name) != result_.files.end()) {
        continue;
      }
      InspectedFile& file = result_.files.emplace_back(InspectedFile{.name = name});
      if (name.ends_with(storage::kDraftSuffix)) {
        file.holds = "an unfinished file";
      } else if (storage::is_set_aside(name)) {
        file.holds = "a file that a server has set aside";
        result_.has_files_set_aside = true;
      } else if (name == storage::kReserveFileName) {
        file.holds = "space reserved for starting on a full disk";
      }
    }
  }

  // Files that are each intact may still not fit together, so this loads them as a server would.
  void replay() {
    using Verdict = Inspection::Verdict;
    const Logger notes(
        [this](LogLevel, std::string_view line) { result_.notes.emplace_back(line); });
    try {
      StoredState stored = examine_stored(directories_, notes);
      const storage::LoadResult& found = stored.findings;
      result_.epochs = found.epochs;
      if (!found.damage.empty()) {
        add_problem(found.damage);
        result_.verdict = Verdict::loses_writes;
        result_.intact_through = stored.state->applied();
        result_.notes.clear();
        return;
      }
      if (found.lost_segment && !directories_.log.open(found.lost_segment->name())) {
        add_problem(
            text("{}/{} is missing", directories_.log.location(), found.lost_segment->name()));
      }
      if (found.epochs_need_saving && result_.problems.empty()) {
        add_problem(text("{}/{} is missing, or an older copy", directories_.data.location(),
                         storage::kEpochsFileName));
      }
      if (found.epochs && found.epochs->is_unfinished()) {
        add_problem("a restore, an import or `covey recover` was interrupted here");
        result_.verdict = Verdict::unfinished;
      } else if (found.epochs && found.epochs->epochs.rebuilding) {
        add_problem(found.epochs->is_invalidated()
                        ? "this member has found that its data is wrong, or is an old copy"
                        : "this member has lost its data, and has not been rebuilt yet");
        result_.verdict = Verdict::rebuilding;
      }
      result_.state = std::move(stored.state);
      result_.known_committed = stored.known_committed;
    } catch (const storage::WrongDirectory& error) {
      add_problem(error.what());
      result_.verdict = Verdict::wrong_directory;
    }
  }

  void add_problem(const std::string& problem) {
    if (std::ranges::find(result_.problems, problem) == result_.problems.end()) {
      result_.problems.push_back(problem);
    }
  }

  storage::Directories directories_;
  Inspection result_;
};

}  // namespace

Inspection inspect(Disk& data_disk, Disk& log_disk, const storage::OnProgress& progress) {
  return Inspector({data_disk, log_disk}).run(progress);
}

void for_each_logged(Disk& data_disk, Disk& log_disk,
                     const std::function<void(const tree::Transaction&)>& visit) {
  for (const SegmentSpan& span : storage::all_spans({data_disk, log_disk})) {
    read_span(log_disk, span, [&visit](const storage::LogEntry& entry) {
      tree::for_each_transaction(entry.payload(), entry.first(), std::cref(visit));
    });
  }
}

}  // namespace covey::archive
