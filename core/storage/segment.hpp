#pragma once

// The log is a series of append-only segment files. Each segment names its base, the zxid that it
// follows. Whatever earlier segments hold beyond that base no longer counts. The log is therefore
// truncated by starting a new segment.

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
  Zxid base;  // The segment's first entry follows this zxid.

  [[nodiscard]] std::string name() const;
  auto operator<=>(const SegmentId&) const = default;
};

// Whose log a segment is part of.
struct LogOwner {
  // `directory` is the dataDir's random id. It is zero in the segments of release 0.1.0.
  std::uint64_t directory = 0;
  ServerId server{};
  ClusterId cluster{};  // `cluster` is zero if no cluster had been bootstrapped yet.

  bool operator==(const LogOwner&) const = default;
};

// This declaration is the format of a segment's header.
struct SegmentHeader {
  SegmentId id;
  std::uint64_t salt;  // The salt is random, so that no client's data can pass for a record.
  MayEnd in_first_release;
  LogOwner owner;

  bool operator==(const SegmentHeader&) const = default;
};

// This header precedes each entry. The checksum covers the rest of the record, and is seeded with
// the record's offset.
struct RecordHeader {
  std::uint64_t salt;
  std::uint64_t checksum;
  std::uint64_t synced;  // The file was on disk up to here when this record was written.
  std::uint32_t entry_size;
};
inline constexpr std::size_t kRecordHeaderBytes = 28;
inline constexpr std::size_t kRecordChecksummedFrom = 16;

// A record follows the previous one directly. From feature level 2, it may instead begin on the
// next page, after a padding of zeros.
inline constexpr std::uint64_t kPageBytes = 4096;
constexpr std::uint64_t round_up_to_page(std::uint64_t offset) {
  return (offset + kPageBytes - 1) / kPageBytes * kPageBytes;
}

// A segment, and the zxid up to which its entries count.
struct SegmentSpan {
  SegmentId segment;
  // `end` is empty for the newest segment, which counts up to its last record.
  std::optional<Zxid> end;
  // A server that installs a snapshot continues from the snapshot's zxid, so its earlier log may
  // end before `end`.
  bool may_end_early = false;
};

// Returns the segments, oldest first.
std::vector<SegmentId> list_segments(Disk& disk);
// Returns nothing if there is no such file. Throws DamageError.
std::optional<SegmentHeader> read_segment_header(Disk& disk, const SegmentId& id);
// Returns every segment, with the part of it that no later segment has truncated.
std::vector<SegmentSpan> all_spans(const Directories& directories);
// Returns the spans that hold the log after `zxid`, oldest first. Returns none if the log does not
// go back that far.
std::vector<SegmentSpan> spans_after(const std::vector<SegmentId>& segments, Zxid zxid);

}  // namespace covey::storage
