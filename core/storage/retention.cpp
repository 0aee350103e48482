#include "core/storage/retention.hpp"

#include <algorithm>
#include <ranges>

#include "core/storage/log_reader.hpp"
#include "core/storage/snapshot.hpp"

namespace covey::storage {
namespace {

// The history can do without a file that cannot be read. The scrubber reports such a file.
auto if_readable(const auto& read) -> decltype(read()) {
  try {
    return read();
  } catch (const StorageError&) {
    return {};
  }
}

std::uint64_t size_of(Disk& disk, const std::string& name) {
  return if_readable([&] {
    const auto file = disk.open(name);
    return file ? file->size() : 0;
  });
}

// Each payload begins with the leader's time.
std::optional<WallTime> first_time_in(Disk& disk, const SegmentSpan& span) {
  return if_readable([&] {
    const auto entry = SegmentReader(disk, span).next();
    return entry ? decode<WallTime>(entry->payload()) : std::nullopt;
  });
}

bool reaches_its_end(Disk& disk, const SegmentSpan& span) {
  return if_readable([&] {
    SegmentReader reader(disk, span);
    while (reader.next()) {
    }
    return reader.last() == span.end;
  });
}

// Returns the spans from `base` on that have any entry, oldest first.
std::vector<SegmentSpan> spans_from(const Directories& directories, Zxid base) {
  std::vector<SegmentSpan> spans = all_spans(directories);
  std::erase_if(spans, [base](const SegmentSpan& span) {
    return span.segment.base < base || (span.end && span.segment.base >= span.end);
  });
  return spans;
}

// Returns the size of the files that hold the history after `zxid`.
std::uint64_t bytes_after(const Directories& directories, const std::vector<SegmentSpan>& spans,
                          Zxid zxid) {
  std::uint64_t bytes = 0;
  for (const SegmentSpan& span : spans) {
    bytes += !span.end || span.end > zxid ? size_of(directories.log, span.segment.name()) : 0;
  }
  for (const Zxid snapshot : list_snapshots(directories.data)) {
    bytes += snapshot >= zxid ? size_of(directories.data, snapshot_name(snapshot)) : 0;
  }
  return bytes;
}

}  // namespace

std::optional<Zxid> first_retained(const Directories& directories, const Retention& retention) {
  const auto spans =
      retention.bytes > 0 ? spans_from(directories, retention.base) : std::vector<SegmentSpan>{};
  if (spans.empty()) {
    return std::nullopt;
  }
  Zxid wanted = retention.start;
  for (const SegmentSpan& span : spans) {
    const auto time = first_time_in(directories.log, span);
    if (time >= retention.since) {
      break;
    }
    wanted = time ? std::max(wanted, span.segment.base) : wanted;
  }
  std::vector<Zxid> starts = list_snapshots(directories.data);
  starts.insert(starts.begin(), Zxid{});
  const auto oldest = std::max(std::ranges::lower_bound(starts, spans.front().segment.base),
                               std::prev(std::ranges::upper_bound(starts, wanted)));

  const std::uint64_t room = bytes_after(directories, spans, Zxid{}) +
                             std::min(directories.data.free_bytes(), directories.log.free_bytes());
  const auto first = std::partition_point(oldest, starts.end(), [&](Zxid start) {
    return bytes_after(directories, spans, start) > std::min(retention.bytes, room / 4);
  });
  return first != starts.end() ? std::optional(*first) : std::nullopt;
}

Zxid first_after_forgotten(const Directories& directories, Zxid forgotten) {
  if (forgotten == Zxid{}) {
    return {};
  }
  const std::vector<SegmentId> segments = list_segments(directories.log);
  for (const Zxid snapshot : list_snapshots(directories.data)) {
    const std::vector<SegmentSpan> needed = spans_after(segments, snapshot);
    if (!needed.empty() && needed.front().segment.base >= forgotten) {
      return snapshot;
    }
  }
  return {};
}

Zxid end_of_last_gap(const Directories& directories) {
  for (const std::vector<SegmentSpan> spans = spans_from(directories, Zxid{});
       const SegmentSpan& span : spans | std::views::reverse) {
    if (span.may_end_early && !reaches_its_end(directories.log, span)) {
      return span.end.value();
    }
  }
  return {};
}

StoredHistory find_stored_history(const Directories& directories, Zxid base) {
  const std::vector<SegmentSpan> spans = spans_from(directories, base);
  StoredHistory stored{.snapshots = list_snapshots(directories.data)};
  if (!spans.empty()) {
    stored.base = spans.front().segment.base;
  } else if (!stored.snapshots.empty()) {
    stored.base = stored.snapshots.back();
  }
  for (auto span = spans.begin(); span != spans.end() && !stored.time; ++span) {
    stored.time = first_time_in(directories.log, *span);
  }
  stored.bytes = bytes_after(directories, spans, stored.base);
  stored.oldest = stored.snapshots.empty() ? stored.base : stored.snapshots.front();
  for (const SegmentId& segment : list_segments(directories.log)) {
    stored.oldest = std::min(stored.oldest, segment.base);
  }
  return stored;
}

}  // namespace covey::storage
