#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/storage/block.hpp"
#include "core/storage/log_entry.hpp"
#include "core/storage/segment.hpp"

namespace covey::storage {

// Reads one segment's entries in order. Throws DamageError.
class SegmentReader {
 public:
  SegmentReader(Disk& disk, const SegmentSpan& span);

  // Returns nothing at the end of the span. The newest segment ends at its first bad record.
  std::optional<LogEntry> next();

  // Call this after next() has stopped in the newest segment. Returns whether a torn write follows.
  // Throws DamageError if a later record shows that the bad record had already been synced.
  bool check_tail();

  // Call this after next() has met a bad record. It finds the first intact entry that ends after
  // `zxid`. If that entry directly follows `zxid`, reading continues there and the result is true.
  bool skip_to(Zxid zxid);

  // Continues after an entry that an earlier reader saw end at `offset`.
  void seek(Zxid last, std::uint64_t offset);
  [[nodiscard]] Zxid last() const { return last_; }
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  // Counts the padding between the records that next() has read.
  [[nodiscard]] std::uint64_t padding_bytes() const { return padding_bytes_; }
  [[nodiscard]] const BlockReader& blocks() const { return blocks_; }

 private:
  struct Record {
    std::uint64_t offset;
    RecordHeader header;
    BytesView entry;
  };

  // Returns the offsets in `tail` at which a record may begin, because the salt is there.
  [[nodiscard]] std::vector<std::uint64_t> later_offsets(BytesView tail) const;
  std::optional<Record> record_at(std::uint64_t offset);
  std::optional<Record> record_after_padding();
  BytesView bytes_at(std::uint64_t offset, std::size_t at_least);

  SegmentSpan span_;
  BlockReader blocks_;
  std::uint64_t salt_;
  std::uint64_t file_size_;
  std::uint64_t offset_;
  std::uint64_t padding_bytes_ = 0;
  Zxid last_;
  Bytes buffer_;
  std::uint64_t buffer_offset_ = 0;
};

// Where a read stopped, so that the next read need not search for its position.
struct LogCursor {
  Zxid after{};
  std::uint64_t sequence = 0;  // Zero means that only the zxid is known.
  std::uint64_t offset = 0;
};

struct LogReadResult {
  std::vector<LogEntry> entries;  // `entries` is empty if the log no longer goes back that far.
  LogCursor next;
};

// Reads about `bytes` of the entries after the cursor, up to `through`, which must be synced.
// Entries that end at or before `skipped` are left out. Another thread may append to the log
// meanwhile.
LogReadResult read_log(Disk& disk, const LogCursor& from, Zxid through, std::size_t bytes,
                       Zxid skipped = {});

}  // namespace covey::storage
