#include "core/storage/log_writer.hpp"

#include <algorithm>

#include "core/base/check.hpp"
#include "core/base/hash.hpp"
#include "core/storage/block.hpp"

namespace covey::storage {
namespace {

// A sync of blocks that the file already has is over twice as fast as one that grows it.
// So the file grows by doubling, with zeros, up to this much at a time.
constexpr std::uint64_t kMaxZerosAhead = kMiB;
// A write of this size takes so long that writing its blocks twice would cost more than it saves.
constexpr std::size_t kLargeWriteBytes = 256 * kKiB;

// The log is rarely read, and the system can give the next write the pages that this frees.
constexpr std::uint64_t kUncacheStep = 2 * kMiB;

}  // namespace

LogWriter::LogWriter(Disk& disk, Zxid last, std::uint64_t segment_bytes, std::uint64_t seed)
    : disk_(disk), segment_bytes_(segment_bytes), salts_(seed), last_(last) {
  if (const auto segments = list_segments(disk); !segments.empty()) {
    head_.id = segments.back();
  }
  start_segment();
}

void LogWriter::append(const Entry& entry) {
  check(entry.previous() == last_, "the log has no gaps");
  last_ = entry.last();

  const std::size_t start = unwritten_.size();
  wire::Writer(unwritten_)
      .write(
          RecordHeader{head_.salt, 0, synced_, static_cast<std::uint32_t>(entry.encoded().size())});
  unwritten_.append(entry.encoded());
  const Bytes checksum = wire::encode(
      hash_bytes(BytesView{unwritten_}.substr(start + kRecordChecksummedFrom), synced_ + start));
  unwritten_.replace(start + sizeof head_.salt, checksum.size(), checksum);
}

void LogWriter::flush() {
  if (unwritten_.empty()) {
    return;
  }
  const std::uint64_t end = synced_ + unwritten_.size();
  if (end > file_size_ && end < segment_bytes_ && unwritten_.size() < kLargeWriteBytes) {
    file_size_ = std::min(end + std::min(end, kMaxZerosAhead), segment_bytes_);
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
  if (synced_ >= segment_bytes_) {
    start_segment();
  }
}

void LogWriter::restart(Zxid last) {
  flush();
  last_ = last;
  start_segment();
}

void LogWriter::start_segment() {
  head_ = {{head_.id.sequence + 1, last_}, salts_() | 1U};  // Never the zeros that lie ahead.
  const Bytes head = head_block(FileKind::segment, wire::encode(head_));
  file_ = write_whole(disk_, head_.id.name(), head);
  synced_ = file_size_ = head.size();
}

}  // namespace covey::storage
