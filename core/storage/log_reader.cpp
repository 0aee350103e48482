#include "core/storage/log_reader.hpp"

#include <algorithm>
#include <utility>

#include "core/base/hash.hpp"
#include "core/base/text.hpp"

namespace covey::storage {
namespace {

constexpr std::size_t kReadAheadBytes = 256 * kKiB;

BlockReader open_segment(Disk& disk, const SegmentId& id) {
  auto blocks = BlockReader::open(disk, id.name(), FileKind::segment);
  if (!blocks || blocks->header<SegmentHeader>().id != id) {
    throw DamageError(disk, id.name(), 0, "it is not the segment that its name says");
  }
  return std::move(*blocks);
}

}  // namespace

SegmentReader::SegmentReader(Disk& disk, const SegmentSpan& span)
    : span_(span),
      blocks_(open_segment(disk, span.segment)),
      salt_(blocks_.header<SegmentHeader>().salt),
      file_size_(blocks_.file().size()),
      offset_(blocks_.offset()),
      last_(span.segment.base) {}

std::optional<LogEntry> SegmentReader::next() {
  if (span_.end && last_ >= *span_.end) {
    return std::nullopt;
  }
  auto record = record_at(offset_);
  if (!record) {
    record = record_after_padding();
  }
  if (!record && (!span_.end || span_.may_end_early)) {
    return std::nullopt;
  }
  auto entry = record ? LogEntry::decode(record->entry) : std::nullopt;
  if (!entry || entry->previous() != last_ || (span_.end && entry->last() > *span_.end)) {
    throw blocks_.damage(offset_, text("the record after zxid {:#x} is lost", raw(last_)));
  }
  padding_bytes_ += record->offset - offset_;
  offset_ = record->offset + kRecordHeaderBytes + entry->encoded().size();
  last_ = entry->last();
  return entry;
}

// A write that was lost leaves zeros too. They are padding only if the next entry follows the last.
std::optional<SegmentReader::Record> SegmentReader::record_after_padding() {
  const std::size_t padding = round_up_to_page(offset_) - offset_;
  if (padding == 0 ||
      bytes_at(offset_, padding).substr(0, padding).find_first_not_of('\0') != Bytes::npos) {
    return std::nullopt;
  }
  const auto record = record_at(offset_ + padding);
  const auto header = record ? decode<LogEntryHeader>(record->entry) : std::nullopt;
  return header && header->previous == last_ ? record : std::nullopt;
}

bool SegmentReader::check_tail() {
  const Bytes tail = blocks_.read(offset_, file_size_ - offset_);
  for (const std::uint64_t offset : later_offsets(tail)) {
    if (const auto later = record_at(offset); later && later->header.synced > offset_) {
      throw blocks_.damage(offset_, "a record that had been synced fails its checksum");
    }
  }
  return tail.find_first_not_of('\0') != Bytes::npos;
}

bool SegmentReader::skip_to(Zxid zxid) {
  for (const std::uint64_t offset : later_offsets(blocks_.read(offset_, file_size_ - offset_))) {
    const auto record = record_at(offset);
    const auto entry = record ? LogEntry::decode(record->entry) : std::nullopt;
    if (entry && entry->last() > zxid) {
      if (entry->previous() != zxid) {
        return false;
      }
      seek(zxid, offset);
      return true;
    }
  }
  return false;
}

std::vector<std::uint64_t> SegmentReader::later_offsets(BytesView tail) const {
  std::vector<std::uint64_t> offsets;
  const Bytes salt = encode(salt_);
  for (auto found = tail.find(salt); found != Bytes::npos; found = tail.find(salt, found + 1)) {
    offsets.push_back(offset_ + found);
  }
  return offsets;
}

void SegmentReader::seek(Zxid last, std::uint64_t offset) {
  last_ = last;
  offset_ = offset;
}

std::optional<SegmentReader::Record> SegmentReader::record_at(std::uint64_t offset) {
  const auto header = decode<RecordHeader>(bytes_at(offset, kRecordHeaderBytes));
  if (!header || header->salt != salt_ ||
      offset + kRecordHeaderBytes + header->entry_size > file_size_) {
    return std::nullopt;
  }
  const std::size_t size = kRecordHeaderBytes + header->entry_size;
  const BytesView record = bytes_at(offset, size).substr(0, size);
  if (hash_bytes(record.substr(kRecordChecksummedFrom), offset) != header->checksum) {
    return std::nullopt;
  }
  return Record{offset, *header, record.substr(kRecordHeaderBytes)};
}

BytesView SegmentReader::bytes_at(std::uint64_t offset, std::size_t at_least) {
  if (offset < buffer_offset_ || offset + at_least > buffer_offset_ + buffer_.size()) {
    try {
      buffer_ = blocks_.file().read(offset, std::max(at_least, kReadAheadBytes));
    } catch (const Unreadable&) {
      // The bad sector may lie beyond the bytes that are needed.
      buffer_ = blocks_.read(offset, at_least);
    }
    buffer_offset_ = offset;
  }
  return BytesView{buffer_}.substr(offset - buffer_offset_);
}

LogReadResult read_log(Disk& disk, const LogCursor& from, Zxid through, std::size_t bytes,
                       Zxid skipped) {
  const Zxid after = std::max(from.after, skipped);
  LogReadResult result;
  std::size_t taken = 0;
  for (SegmentSpan span : spans_after(list_segments(disk), after)) {
    if (taken >= bytes || span.segment.base >= through) {
      break;
    }
    span.end = std::min(span.end.value_or(through), through);
    SegmentReader reader(disk, span);
    if (from.sequence == span.segment.sequence) {
      reader.seek(from.after, from.offset);
    }
    for (std::optional<LogEntry> entry; taken < bytes && (entry = reader.next());) {
      if (entry->last() > after) {
        taken += entry->encoded().size();
        result.entries.push_back(std::move(*entry));
      }
    }
    result.next = {reader.last(), span.segment.sequence, reader.offset()};
  }
  return result;
}

}  // namespace covey::storage
