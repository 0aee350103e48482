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

#include "core/base/ids.hpp"
#include "core/storage/disk.hpp"

namespace covey::storage {

struct SegmentId {
  std::uint64_t sequence;
  Zxid base;  // Its first entry follows this one.

  [[nodiscard]] std::string name() const;
  auto operator<=>(const SegmentId&) const = default;
};

struct SegmentHead {
  SegmentId id;
  std::uint64_t salt;  // Random, so that no client's data can pass for a record.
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
struct Span {
  SegmentId segment;
  std::optional<Zxid> end;  // Nothing for the newest segment, which counts to its last record.
};

// Oldest first.
std::vector<SegmentId> list_segments(Disk& disk);
// Those that hold the log after `zxid`, oldest first. None if the log does not go back that far.
std::vector<Span> spans_after(const std::vector<SegmentId>& segments, Zxid zxid);

}  // namespace covey::storage
