#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/storage/block.hpp"
#include "core/storage/log_entry.hpp"
#include "core/storage/segment.hpp"

namespace covey::storage {

// Reads one segment's entries in order. Throws Damage.
class SegmentReader {
 public:
  SegmentReader(Disk& disk, const SegmentSpan& span);

  // Nothing at the span's end, which for the newest segment is the first record that is not whole.
  std::optional<LogEntry> next();

  // Where next() has stopped in the newest segment, tells a torn write from damage: a record that
  // was written after this place had been synced proves damage. Returns whether anything is torn.
  bool check_tail();

  // Where next() has met a bad record, looks for the first whole entry that ends after `zxid`.
  // Goes on with that entry if it follows `zxid`, and then returns true.
  bool skip_to(Zxid zxid);

  // Continues after an entry that an earlier reader saw end at `offset`.
  void seek(Zxid last, std::uint64_t offset);
  [[nodiscard]] Zxid last() const { return last_; }
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  [[nodiscard]] const BlockReader& blocks() const { return blocks_; }

 private:
  struct Record {
    RecordHeader header;
    BytesView entry;
  };

  // The offsets of whatever begins like a record, from the present one on.
  [[nodiscard]] std::vector<std::uint64_t> later_offsets(BytesView tail) const;
  std::optional<Record> record_at(std::uint64_t offset);
  BytesView bytes_at(std::uint64_t offset, std::size_t at_least);

  SegmentSpan span_;
  BlockReader blocks_;
  std::uint64_t salt_;
  std::uint64_t file_size_;
  std::uint64_t offset_;
  Zxid last_;
  Bytes buffer_;
  std::uint64_t buffer_offset_ = 0;
};

// Where a read stopped, so that the next need not search for its place.
struct LogCursor {
  Zxid after{};
  std::uint64_t sequence = 0;  // Zero if only the zxid is known.
  std::uint64_t offset = 0;
};

struct LogReadResult {
  std::vector<LogEntry> entries;  // None if the log no longer goes back that far.
  LogCursor next;
};

// About `bytes` of the entries after the cursor, and none after `through`, which must be synced.
// It may run while the log is being appended to.
LogReadResult read_log(Disk& disk, const LogCursor& from, Zxid through, std::size_t bytes);

}  // namespace covey::storage
