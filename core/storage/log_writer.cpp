#include "core/storage/log_writer.hpp"

#include <algorithm>
#include <utility>

#include "core/base/check.hpp"
#include "core/base/hash.hpp"
#include "core/base/text.hpp"
#include "core/storage/block.hpp"

namespace covey::storage {
namespace {

// Syncing blocks that the file already has is over twice as fast as syncing a file that grows. So
// the file is preallocated with zeros, by doubling, up to this much at a time.
constexpr std::uint64_t kMaxZerosAhead = kMiB;
// When recent writes have had this size, writing zeros first would cost more than it saves.
constexpr std::size_t kLargeWriteBytes = 128 * kKiB;
// A larger buffer is freed after its write. Only the first slot has many large writes.
constexpr std::size_t kFirstSlotBufferBytes = 4 * kMiB;
constexpr std::size_t kOtherSlotBufferBytes = 32 * kKiB;

// The log is rarely read, so it is dropped from the page cache in steps of this size. The next
// writes can then reuse the pages.
constexpr std::uint64_t kUncacheStep = 2 * kMiB;

// Appends the entry's record to `out`, which will be written at `offset`.
void append_record(Bytes& out, std::uint64_t offset, std::uint64_t salt, std::uint64_t synced,
                   const LogEntry& entry) {
  const std::size_t start = out.size();
  Writer(out).write(
      RecordHeader{salt, 0, synced, static_cast<std::uint32_t>(entry.encoded().size())});
  out.append(entry.encoded());
  const Bytes checksum =
      encode(hash_bytes(BytesView{out}.substr(start + kRecordChecksummedFrom), offset + start));
  out.replace(start + sizeof salt, checksum.size(), checksum);
}

}  // namespace

LogWriter::LogWriter(Disk& disk, Zxid last, const LogOptions& options,
                     const std::vector<LogEntry>& entries)
    : disk_(disk), options_(options), salts_(options.seed), last_(last) {
  const auto segments = list_segments(disk);
  header_.id.sequence =
      std::max(options.last_sequence, segments.empty() ? 0 : segments.back().sequence);
  start_segment(entries);
}

void LogWriter::flush() {
  check(in_flight_ == 0, "no write of the log is in flight");
  if (unwritten_.empty()) {
    return;
  }
  const LogWrite write = begin(std::exchange(unwritten_, {}), /*expects_overlap=*/false);
  perform(write);
  finish(write);
  if (synced_ >= options_.segment_bytes) {
    start_segment();
  }
}

void LogWriter::restart(Zxid last) {
  flush();
  last_ = last;
  start_segment();
}

// The kernel does not write a page to the device while its last write is under way. A write that
// overlaps another therefore begins on a new page.
std::uint64_t LogWriter::next_begin() const {
  return in_flight_ == 0 ? end_ : round_up_to_page(end_);
}

// No write begins while another grows the file, because that one's zeros could overwrite it.
bool LogWriter::can_begin(std::uint64_t record_bytes) const {
  return in_flight_ < kMaxLogWrites && file_size_ == synced_file_size_ &&
         next_begin() + record_bytes < options_.segment_bytes;
}

LogWrite LogWriter::begin(std::vector<LogEntry> entries, bool expects_overlap) {
  const std::uint64_t begin = next_begin();
  const std::uint64_t padding = begin - std::exchange(end_, begin);
  for (const LogEntry& entry : entries) {
    follow(entry);
    end_ += record_bytes(entry);
  }
  recent_write_bytes_ = (3 * recent_write_bytes_ + end_ - begin) / 4;
  // The kernel would have to read a page of which only a part is written.
  std::uint64_t zeros_end = std::min(round_up_to_page(end_), file_size_);
  if (end_ > file_size_) {
    const bool preallocates =
        end_ < options_.segment_bytes && recent_write_bytes_ < kLargeWriteBytes;
    zeros_end = file_size_ =
        preallocates ? std::min(end_ + std::min(end_, kMaxZerosAhead), options_.segment_bytes)
                     : end_;
  }
  newest_slot_ = in_flight_++ == 0 ? 0 : (newest_slot_ + 1) % kMaxLogWrites;
  return {std::move(entries), newest_slot_, padding,        begin, end_,
          zeros_end,          synced_,      expects_overlap};
}

void LogWriter::perform(const LogWrite& write) {
  auto& [file, buffer] = slots_.at(write.slot);
  buffer.clear();
  for (const LogEntry& entry : write.entries) {
    append_record(buffer, write.begin, header_.salt, write.synced, entry);
  }
  const std::uint64_t page_end = std::min(round_up_to_page(write.end), write.zeros_end);
  buffer.resize(page_end - write.begin, '\0');
  file->write(write.begin, buffer);
  const std::uint64_t zeros = write.zeros_end - page_end;
  if (zeros > 0) {
    file->write(page_end, buffer.assign(zeros, '\0'));
  }
  file->sync();

  // Linux caches the zeros in folios of many pages, and two writes of one folio cannot overlap.
  if (zeros > 0 && write.expects_overlap) {
    file->uncache(page_end, round_up_to_page(zeros));
  }
  const std::uint64_t from = (write.begin - write.padding) / kUncacheStep * kUncacheStep;
  if (const std::uint64_t to = write.end / kUncacheStep * kUncacheStep; to > from) {
    file->uncache(from, to - from);
  }
  if (buffer.capacity() > (write.slot == 0 ? kFirstSlotBufferBytes : kOtherSlotBufferBytes)) {
    Bytes().swap(buffer);
  }
}

void LogWriter::finish(const LogWrite& write) {
  check(write.begin - write.padding == synced_, "the writes of the log finish in order");
  --in_flight_;
  synced_ = write.end;
  synced_zxid_ = write.entries.back().last();
  synced_file_size_ = std::max(synced_file_size_, write.zeros_end);
}

void LogWriter::follow(const LogEntry& entry) {
  check(entry.previous() == last_, "the log has no gaps");
  last_ = entry.last();
}

void LogWriter::start_segment(const std::vector<LogEntry>& entries) {
  const std::uint64_t salt = salts_() | 1U;  // A salt never looks like the preallocated zeros.
  header_ = {{header_.id.sequence + 1, last_}, salt, {}, options_.owner};
  Bytes contents = header_block(FileKind::segment, encode(header_));
  for (const LogEntry& entry : entries) {
    follow(entry);
    append_record(contents, 0, salt, 0, entry);
  }
  const std::string name = header_.id.name();
  write_atomically(disk_, name, contents);
  // Linux reports a failed write only once to each open file. If two writes shared one, the sync of
  // the later write could take the error of the earlier, whose own sync would then succeed.
  for (Slot& slot : slots_) {
    // Closing first frees a descriptor, so the log does not use up those that are kept spare.
    slot.file.reset();
    slot.file = disk_.open(name);
    if (!slot.file) {
      throw StorageError(text("{}/{} was removed just after it was made", disk_.location(), name));
    }
  }
  synced_zxid_ = last_;
  end_ = file_size_ = synced_ = synced_file_size_ = contents.size();
}

}  // namespace covey::storage
