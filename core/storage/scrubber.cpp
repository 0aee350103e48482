#include "core/storage/scrubber.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/storage/watermarks.hpp"

namespace covey::storage {
namespace {

// Drops the file from the page cache, so that the next read comes from the device. Returns false if
// there is no such file.
bool uncache(Disk& disk, const std::string& name) {
  try {
    const auto file = disk.open(name);
    if (file) {
      file->uncache(0, file->size());
    }
    return file != nullptr;
  } catch (const Unreadable& error) {
    throw DamageError(disk, name, 0, error.what());
  }
}

DamageError missing(const Disk& disk, std::string_view what) {
  return DamageError(text("{} has lost {}", disk.location(), what));
}

}  // namespace

template <typename Read>
bool Scrubber::verify(FileKind kind, const std::string& name, const Read& read) {
  try {
    read();
    return true;
  } catch (const DamageError& damage) {
    damaged_.push_back({kind, name, damage.what()});
  } catch (const StorageError& error) {
    errors_.emplace_back(error.what());
  }
  return false;
}

bool Scrubber::step(std::size_t bytes) {
  constexpr std::uint64_t kLeastBytesPerFile = 16 * kKiB;
  if (!std::exchange(has_begun_, true)) {
    begin();
  }
  const auto has_more = [this] { return !snapshots_.empty() || !spans_.empty(); };
  for (std::uint64_t done = 0; done < bytes && has_more();) {
    done += std::max(kLeastBytesPerFile,
                     snapshots_.empty() ? step_in_segment(bytes) : step_in_snapshot(bytes));
  }
  return has_more();
}

void Scrubber::begin() {
  Disk& data = directories_.data;
  verify(FileKind::epochs, "", [&] {
    if (!uncache(data, kEpochsFileName) || !load_epochs(data)) {
      throw missing(data, kEpochsFileName);
    }
  });
  verify(FileKind::watermarks, "", [&] {
    if (!uncache(data, kWatermarksFileName) || !load_watermarks(data)) {
      throw missing(data, kWatermarksFileName);
    }
  });

  verify(FileKind::segment, "", [&] {
    const std::vector<SegmentId> segments = list_segments(directories_.log);
    for (const Zxid zxid : list_snapshots(data)) {
      snapshots_.push_back({zxid});
    }
    spans_ = all_spans(directories_);
    for (SegmentSpan& span : spans_) {
      span.end = std::min(span.end.value_or(through_), through_);
    }
    if (spans_after(segments, snapshots_.empty() ? Zxid{} : snapshots_.back().zxid).empty() ||
        segments.back().sequence < sequence_) {
      throw missing(directories_.log, "a snapshot or a segment of the log");
    }
  });
}

std::uint64_t Scrubber::step_in_snapshot(std::size_t bytes) {
  SnapshotCursor& cursor = snapshots_.back();
  const std::uint64_t start = cursor.offset;
  const std::string name = snapshot_name(cursor.zxid);
  bool has_more = false;
  const bool is_intact = verify(FileKind::snapshot, name, [&] {
    has_more = cursor.file || uncache(directories_.data, name);
    while (has_more && cursor.offset < start + bytes) {
      const auto part = read_snapshot(directories_.data, cursor);
      has_more = part && !part->bytes.empty();
      cursor = part ? part->next : cursor;
    }
  });
  const std::uint64_t done = cursor.offset - start;
  if (!is_intact || !has_more) {
    snapshots_.pop_back();
  }
  return done;
}

std::uint64_t Scrubber::step_in_segment(std::size_t bytes) {
  std::uint64_t done = 0;
  const std::string name = spans_.back().segment.name();
  bool has_more = false;
  const bool is_intact = verify(FileKind::segment, name, [&] {
    if (!reader_ && !uncache(directories_.log, name)) {
      return;  // The segment has been purged.
    }
    SegmentReader& reader = reader_ ? *reader_ : reader_.emplace(directories_.log, spans_.back());
    const std::uint64_t start = reader.offset();
    do {
      has_more = reader.next().has_value();
    } while (has_more && reader.offset() < start + bytes);
    done = reader.offset() - start;
    reader.blocks().file().uncache(start, done);
    if (!has_more && reader.last() < spans_.back().end) {
      reader.check_tail();
    }
  });
  if (!is_intact || !has_more) {
    reader_.reset();
    spans_.pop_back();
  }
  return done;
}

}  // namespace covey::storage
