#include "core/storage/segment.hpp"

#include <algorithm>

#include "core/base/text.hpp"
#include "core/storage/block.hpp"
#include "core/storage/snapshot.hpp"

namespace covey::storage {

std::string SegmentId::name() const {
  return text("log.{:016x}.{:016x}", sequence, raw(base));
}

std::vector<SegmentId> list_segments(Disk& disk) {
  std::vector<SegmentId> segments;
  for (const std::string& name : disk.list()) {
    std::string_view rest = name;
    const auto sequence = take_number(rest, "log.");
    const auto base = take_number(rest, ".");
    if (sequence && base && rest.empty()) {
      segments.push_back({*sequence, Zxid{*base}});
    }
  }
  std::ranges::sort(segments);
  return segments;
}

std::optional<SegmentHeader> read_segment_header(Disk& disk, const SegmentId& id) {
  const auto blocks = BlockReader::open(disk, id.name(), FileKind::segment);
  return blocks ? std::optional(blocks->header<SegmentHeader>()) : std::nullopt;
}

std::vector<SegmentSpan> all_spans(const Directories& directories) {
  // Segments are listed first, because a snapshot is in place before the segment that follows it.
  const std::vector<SegmentId> segments = list_segments(directories.log);
  const std::vector<Zxid> snapshots = list_snapshots(directories.data);
  std::vector<SegmentSpan> spans(segments.size());
  std::optional<Zxid> end;
  for (std::size_t index = segments.size(); index-- > 0;) {
    spans[index] = {segments[index], end, end && std::ranges::binary_search(snapshots, *end)};
    end = std::min(segments[index].base, end.value_or(segments[index].base));
  }
  return spans;
}

std::vector<SegmentSpan> spans_after(const std::vector<SegmentId>& segments, Zxid zxid) {
  std::vector<SegmentSpan> spans;
  std::optional<Zxid> end;
  for (std::size_t index = segments.size(); index-- > 0;) {
    const SegmentId& segment = segments[index];
    if (end && segment.base >= *end) {
      continue;  // A later segment has truncated all of this one.
    }
    spans.push_back({segment, end});
    if (segment.base <= zxid) {
      std::ranges::reverse(spans);
      return spans;
    }
    end = segment.base;
  }
  return {};
}

}  // namespace covey::storage
