#include "core/storage/identity.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/storage/log_reader.hpp"
#include "core/storage/snapshot.hpp"

namespace covey::storage {
namespace {

constexpr std::string_view kHowToMove =
    "To move the log, stop the server and move its log.* files to the new place";

bool holds_data_files(Disk& disk) {
  return disk.contains(kEpochsFileName) || disk.contains(kWatermarksFileName) ||
         !list_snapshots(disk).empty();
}

// Damage is ignored here, because the replay will report it.
LogOwner owner_of_log(Disk& disk, const std::vector<SegmentId>& segments) {
  try {
    const auto header =
        segments.empty() ? std::nullopt : read_segment_header(disk, segments.back());
    return header ? header->owner : LogOwner{};
  } catch (const DamageError&) {
    return {};
  }
}

bool holds_transactions(Disk& disk, const std::vector<SegmentId>& segments) {
  try {
    return std::ranges::any_of(segments, [&disk](const SegmentId& segment) {
      return segment.base != Zxid{} || SegmentReader(disk, {segment}).next();
    });
  } catch (const DamageError&) {
    return true;
  }
}

void check_roles(const Directories& directories, const std::vector<SegmentId>& segments) {
  const auto& [data, log] = directories;
  for (Disk* disk : directories.each()) {
    if (disk->contains("version-2")) {
      throw WrongDirectory(
          text("{} holds ZooKeeper's files (version-2), and Covey will not start empty "
               "beside them; convert them into a new directory with `covey import`",
               disk->location()));
    }
  }
  if (directories.are_separate() && holds_data_files(log)) {
    throw WrongDirectory(
        text("dataLogDir is {}, which is a dataDir: it holds epochs or snapshots. Correct dataDir "
             "and dataLogDir, which may have been swapped",
             log.location()));
  }
  // A server may have accepted an epoch before it logged anything, so an empty log counts too.
  if (!holds_data_files(data) &&
      (directories.are_separate() ? !segments.empty() : holds_transactions(log, segments))) {
    throw WrongDirectory(
        text("{} holds a log, but dataDir {} has no epochs or snapshots. Correct dataDir, or mount "
             "its volume. If a member has lost that directory for good, move the log.* files away "
             "too, and the leader will rebuild it",
             log.location(), data.location()));
  }
}

// If the log is not where it was last written, the settings are wrong. That is not damage.
void check_location(const Directories& directories, const std::vector<SegmentId>& segments,
                    const EpochsFile& epochs, const std::optional<Watermarks>& watermarks,
                    EmptyLog empty_log) {
  const auto& [data, log] = directories;
  const std::uint64_t newest = segments.empty() ? 0 : segments.back().sequence;
  if (directories.are_separate()) {
    if (const auto others = list_segments(data);
        !others.empty() && others.back().sequence > newest) {
      throw WrongDirectory(text("dataLogDir is {}, but the log is in {}. Remove that setting. {}",
                                log.location(), data.location(), kHowToMove));
    }
  }
  if (watermarks && watermarks->log_location != log_location_of(directories) &&
      newest < watermarks->log.segment.id.sequence) {
    throw WrongDirectory(text(
        "the log of {} was last written in {}, and {} lacks its end. Correct dataLogDir. {}",
        data.location(),
        watermarks->log_location.empty() ? data.location() : printable(watermarks->log_location),
        log.location(), kHowToMove));
  }
  // An invalidated server may lack a log, if the power failed just after it set the log aside.
  const bool had_log = (watermarks || epochs.epochs.current != Epoch{}) && !epochs.is_invalidated();
  if (segments.empty() && had_log && empty_log == EmptyLog::wrong_directory &&
      (directories.are_separate() || !watermarks)) {
    throw WrongDirectory(
        text("{} lacks the log of {}. Correct dataLogDir, or mount its volume. If a member has "
             "lost its log for good, move everything but myid out of its dataDir, and the leader "
             "will rebuild it. A single server needs a backup, or `covey recover --salvage`",
             log.location(), data.location()));
  }
}

}  // namespace

std::uint64_t check_identity(const Directories& directories,
                             const std::optional<EpochsFile>& epochs,
                             const std::optional<Watermarks>& watermarks, EmptyLog empty_log) {
  const auto& [data, log] = directories;
  const std::vector<SegmentId> segments = list_segments(log);
  check_roles(directories, segments);

  const LogOwner theirs = owner_of_log(log, segments);
  const std::uint64_t ours = watermarks ? watermarks->log.segment.owner.directory : 0;
  const bool is_of_other_directory = ours != 0 && theirs.directory != 0 && ours != theirs.directory;
  const bool is_of_other_cluster = ours == 0 && epochs && epochs->epochs.current != Epoch{} &&
                                   theirs.cluster != ClusterId{} &&
                                   theirs.cluster != epochs->epochs.cluster;
  if (is_of_other_directory || is_of_other_cluster) {
    throw WrongDirectory(
        text("the log in {} is that of server {}{}, and does not belong to dataDir {}. Correct "
             "dataDir and dataLogDir",
             log.location(), raw(theirs.server),
             theirs.cluster == ClusterId{} ? "" : text(" of cluster {:016x}", raw(theirs.cluster)),
             data.location()));
  }
  if (epochs && epochs->owner.id == kNoServer && !segments.empty()) {
    throw WrongDirectory(text("{} holds a log from before {} was restored or imported; empty it",
                              log.location(), data.location()));
  }
  // A directory that has never been used has no earlier log location.
  if (epochs && epochs->epochs != Epochs{} && !epochs->is_unfinished()) {
    check_location(directories, segments, *epochs, watermarks, empty_log);
  }
  return ours != 0 ? ours : theirs.directory;
}

}  // namespace covey::storage
