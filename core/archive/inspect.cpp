#include "core/archive/inspect.hpp"

#include <algorithm>
#include <utility>

#include "core/server/offline.hpp"
#include "core/storage/log_reader.hpp"
#include "core/storage/snapshot.hpp"

namespace covey::archive {
namespace {

using storage::Damage;
using storage::Disk;
using storage::SegmentId;
using storage::Span;

// Every segment, with the part of it that no later one cuts off.
std::vector<Span> all_spans(Disk& log_disk) {
  const std::vector<SegmentId> segments = list_segments(log_disk);
  std::vector<Span> spans(segments.size());
  std::optional<Zxid> end;
  for (std::size_t index = segments.size(); index-- > 0;) {
    spans[index] = {segments[index], end};
    end = std::min(segments[index].base, end.value_or(segments[index].base));
  }
  return spans;
}

// Returns whether it ends with a torn write.
bool read_span(Disk& data_disk, Disk& log_disk, const Span& span,
               const std::function<void(const storage::Entry&)>& visit) {
  // A member that is sent a snapshot goes on from there, wherever its log had ended.
  const bool may_end_early = span.end && data_disk.open(storage::snapshot_name(*span.end));
  storage::SegmentReader reader(log_disk, may_end_early ? Span{span.segment, std::nullopt} : span);
  while (!span.end || reader.last() < *span.end) {
    const auto entry = reader.next();
    if (!entry) {
      return reader.check_tail();
    }
    visit(*entry);
  }
  return false;
}

class Inspector {
 public:
  Inspector(Disk& data_disk, Disk& log_disk) : data_disk_(data_disk), log_disk_(log_disk) {}

  Inspection run(const InspectionProgress& progress) && {
    const std::vector<Zxid> snapshots = list_snapshots(data_disk_);
    const std::vector<Span> spans = all_spans(log_disk_);
    const auto report_progress = [&] {
      if (progress) {
        progress(result_.files.size(), 2 + snapshots.size() + spans.size());
      }
    };
    verify(data_disk_, storage::kEpochsFileName, [this] {
      result_.epochs = load_epochs(data_disk_);
      return "whose data this is, and its promises";
    });
    for (const Zxid zxid : snapshots) {
      verify(data_disk_, storage::snapshot_name(zxid), [&] { return describe_snapshot(zxid); });
      report_progress();
    }
    for (const Span& span : spans) {
      verify(log_disk_, span.segment.name(), [&] { return describe_segment(span); });
      report_progress();
    }
    list_others(data_disk_);
    if (&log_disk_ != &data_disk_) {
      list_others(log_disk_);
    }
    replay();
    return std::move(result_);
  }

 private:
  void verify(Disk& disk, const std::string& name, const std::function<std::string()>& describe) {
    const auto file = disk.open(name);
    if (!file) {
      return;
    }
    try {
      result_.files.push_back({name, file->size(), describe()});
    } catch (const Damage& damage) {
      result_.files.push_back({name, file->size(), "", /*damaged=*/true});
      add_problem(damage.what());
    }
  }

  std::string describe_snapshot(Zxid zxid) {
    if (const auto damage = verify_snapshot(data_disk_, zxid)) {
      throw Damage(*damage);
    }
    return text("the state at {:#x}", raw(zxid));
  }

  std::string describe_segment(const Span& span) {
    std::optional<Zxid> first;
    Zxid last{};
    const bool torn = read_span(data_disk_, log_disk_, span, [&](const storage::Entry& entry) {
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
      } else if (name.ends_with(".damaged")) {
        file.holds = "a file that a server has set aside";
      }
    }
  }

  // Files that are each whole may still not fit together.
  void replay() {
    try {
      server::Stored stored = server::read_stored(data_disk_, log_disk_, Logger{});
      result_.state = std::move(stored.state);
      result_.known_committed = stored.known_committed;
    } catch (const Damage& damage) {
      add_problem(damage.what());
    }
  }

  void add_problem(const std::string& problem) {
    if (std::ranges::find(result_.problems, problem) == result_.problems.end()) {
      result_.problems.push_back(problem);
    }
  }

  Disk& data_disk_;
  Disk& log_disk_;
  Inspection result_;
};

}  // namespace

Inspection inspect(Disk& data_disk, Disk& log_disk, const InspectionProgress& progress) {
  return Inspector(data_disk, log_disk).run(progress);
}

void for_each_logged(Disk& data_disk, Disk& log_disk,
                     const std::function<void(const tree::Transaction&)>& visit) {
  for (const Span& span : all_spans(log_disk)) {
    read_span(data_disk, log_disk, span, [&visit](const storage::Entry& entry) {
      tree::for_each_transaction(entry.payload(), entry.first(), std::cref(visit));
    });
  }
}

}  // namespace covey::archive
