#pragma once

// The log is a series of segment files that are only ever appended to. Each names the zxid that it
// follows, and so cuts off whatever earlier segments hold beyond that: truncating the log is
// starting a segment.

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/codec.hpp"
#include "core/base/ids.hpp"
#include "core/storage/disk.hpp"

namespace covey::storage {

struct SegmentId {
  std::uint64_t sequence;
  Zxid base;  // Its first entry follows this one.

  [[nodiscard]] std::string name() const;
  auto operator<=>(const SegmentId&) const = default;
};

// Whose log a segment is part of.
struct LogOwner {
  std::uint64_t directory = 0;  // The dataDir's random id. Zero in the segments of release 0.1.0.
  ServerId server{};
  ClusterId cluster{};  // Zero if none had been founded yet.

  bool operator==(const LogOwner&) const = default;
};

// This declaration is the format of a segment's header.
struct SegmentHeader {
  SegmentId id;
  std::uint64_t salt;  // Random, so that no client's data can pass for a record.
  MayEnd in_first_release;
  LogOwner owner;

  bool operator==(const SegmentHeader&) const = default;
};

// Before each entry. The checksum covers all that follows it, seeded with the record's offset.
struct RecordHeader {
  std::uint64_t salt;
  std::uint64_t checksum;
  std::uint64_t synced;  // The file was on disk up to here when this record was written.
  std::uint32_t entry_size;
};
inline constexpr std::size_t kRecordHeaderBytes = 28;
inline constexpr std::size_t kRecordChecksummedFrom = 16;

// A segment, with the part of it that counts.
struct SegmentSpan {
  SegmentId segment;
  std::optional<Zxid> end;  // Nothing for the newest segment, which counts to its last record.
  // A member that is sent a snapshot goes on from there, wherever its log had ended.
  bool may_end_early = false;
};

// Oldest first.
std::vector<SegmentId> list_segments(Disk& disk);
// Nothing if there is no such file. Throws Damage.
std::optional<SegmentHeader> read_segment_header(Disk& disk, const SegmentId& id);
// Every segment, with the part of it that no later one cuts off.
std::vector<SegmentSpan> all_spans(const Directories& directories);
// Those that hold the log after `zxid`, oldest first. None if the log does not go back that far.
std::vector<SegmentSpan> spans_after(const std::vector<SegmentId>& segments, Zxid zxid);

}  // namespace covey::storage
