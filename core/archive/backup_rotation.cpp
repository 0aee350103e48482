#include "core/archive/backup_rotation.hpp"

#include <algorithm>
#include <chrono>
#include <tuple>

#include "core/base/text.hpp"

namespace covey::archive {
namespace {

constexpr std::string_view kSuffix = ".backup";

std::string owner_tag(ClusterId cluster, ServerId server) {
  return text("{:016x}-{}", raw(cluster), raw(server));
}

// Formats a time like 20270131T235959.123Z.
std::string compact_time(WallTime time) {
  const std::chrono::sys_time<Milliseconds> instant{Milliseconds{raw(time)}};
  const auto midnight = std::chrono::floor<std::chrono::days>(instant);
  const std::chrono::year_month_day date{midnight};
  const std::chrono::hh_mm_ss clock{instant - midnight};
  return text("{:04}{:02}{:02}T{:02}{:02}{:02}.{:03}Z", int{date.year()}, unsigned{date.month()},
              unsigned{date.day()}, clock.hours().count(), clock.minutes().count(),
              clock.seconds().count(), clock.subseconds().count());
}

}  // namespace

BackupRotation::BackupRotation(storage::Disk& disk, ClusterId cluster, ServerId server)
    : disk_(disk), cluster_(cluster), server_(server) {}

std::string BackupRotation::name_for(const BackupLabel& label) {
  return text("covey-{}-{}{}", owner_tag(label.cluster, label.server), compact_time(label.taken),
              kSuffix);
}

std::vector<BackupLabel> BackupRotation::list() const {
  const std::string prefix = text("covey-{}-", owner_tag(cluster_, server_));
  std::vector<BackupLabel> labels;
  for (const std::string& name : disk_.list()) {
    if (!name.starts_with(prefix) || !name.ends_with(kSuffix)) {
      continue;
    }
    try {
      if (const BackupLabel label = read_backup_label(disk_, name); name_for(label) == name) {
        labels.push_back(label);
      }
    } catch (const storage::StorageError&) {
      continue;  // A file that cannot be shown to be ours is left alone.
    }
  }
  // The zxid decides the order, because the clock may have been set back.
  std::ranges::sort(labels, {},
                    [](const BackupLabel& label) { return std::tuple(label.zxid, label.taken); });
  return labels;
}

bool BackupRotation::add(BackupSource& source, std::size_t kept, const std::stop_token& stop) {
  BackupDraft draft(disk_, name_for(source.label()), owner_tag(cluster_, server_));
  for (Bytes piece = source.next(); !piece.empty(); piece = source.next()) {
    if (stop.stop_requested()) {
      return false;
    }
    draft.append(piece);
  }
  const BackupLabel added = draft.commit();

  std::vector<BackupLabel> others = list();
  std::erase(others, added);
  for (std::size_t oldest = 0; oldest < others.size() && oldest + kept <= others.size(); ++oldest) {
    disk_.remove(name_for(others[oldest]));
  }
  return true;
}

}  // namespace covey::archive
