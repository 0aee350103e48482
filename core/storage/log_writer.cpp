#include "core/storage/log_writer.hpp"

#include <algorithm>

#include "core/base/check.hpp"
#include "core/base/hash.hpp"
#include "core/storage/block.hpp"

namespace covey::storage {
namespace {

// Syncing blocks that the file already has is over twice as fast as syncing a file that grows. So
// the file is preallocated with zeros, by doubling, up to this much at a time.
constexpr std::uint64_t kMaxZerosAhead = kMiB;
// For a write of this size, writing zeros first would cost more than it saves.
constexpr std::size_t kLargeWriteBytes = 256 * kKiB;

// The log is rarely read, so it is dropped from the page cache in steps of this size. The next
// writes can then reuse the pages.
constexpr std::uint64_t kUncacheStep = 2 * kMiB;

}  // namespace

LogWriter::LogWriter(Disk& disk, Zxid last, const LogOptions& options,
                     const std::vector<LogEntry>& entries)
    : disk_(disk), options_(options), salts_(options.seed), last_(last) {
  const auto segments = list_segments(disk);
  header_.id.sequence =
      std::max(options.last_sequence, segments.empty() ? 0 : segments.back().sequence);
  start_segment(entries);
}

void LogWriter::append(const LogEntry& entry) {
  check(entry.previous() == last_, "the log has no gaps");
  last_ = entry.last();

  const std::size_t start = unwritten_.size();
  Writer(unwritten_)
      .write(RecordHeader{header_.salt, 0, synced_,
                          static_cast<std::uint32_t>(entry.encoded().size())});
  unwritten_.append(entry.encoded());
  const Bytes checksum = encode(
      hash_bytes(BytesView{unwritten_}.substr(start + kRecordChecksummedFrom), synced_ + start));
  unwritten_.replace(start + sizeof header_.salt, checksum.size(), checksum);
}

void LogWriter::flush() {
  if (unwritten_.empty()) {
    return;
  }
  const std::uint64_t end = synced_ + unwritten_.size();
  if (end > file_size_ && end < options_.segment_bytes && unwritten_.size() < kLargeWriteBytes) {
    file_size_ = std::min(end + std::min(end, kMaxZerosAhead), options_.segment_bytes);
    unwritten_.resize(file_size_ - synced_, '\0');
  }
  file_->write(synced_, unwritten_);
  file_->sync();
  if (const std::uint64_t from = synced_ - (synced_ % kUncacheStep); end - from >= kUncacheStep) {
    file_->uncache(from, end - (end % kUncacheStep) - from);
  }
  synced_ = end;
  unwritten_.clear();
  if (unwritten_.capacity() > 4 * kMaxZerosAhead) {
    unwritten_.shrink_to_fit();
  }
  if (synced_ >= options_.segment_bytes) {
    start_segment();
  }
}

void LogWriter::restart(Zxid last) {
  flush();
  last_ = last;
  start_segment();
}

void LogWriter::start_segment(const std::vector<LogEntry>& entries) {
  const std::uint64_t salt = salts_() | 1U;  // A salt never looks like the preallocated zeros.
  header_ = {{header_.id.sequence + 1, last_}, salt, {}, options_.owner};
  synced_ = 0;
  unwritten_ = header_block(FileKind::segment, encode(header_));
  for (const LogEntry& entry : entries) {
    append(entry);
  }
  file_ = write_atomically(disk_, header_.id.name(), unwritten_);
  synced_ = file_size_ = unwritten_.size();
  unwritten_.clear();
}

}  // namespace covey::storage
