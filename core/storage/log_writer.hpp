#pragma once

#include <cstdint>
#include <memory>
#include <random>

#include "core/storage/disk.hpp"
#include "core/storage/entry.hpp"
#include "core/storage/segment.hpp"

namespace covey::storage {

class LogWriter {
 public:
  // Starts a new segment, so that nothing left over from a torn write can ever follow a new record.
  LogWriter(Disk& disk, Zxid last, std::uint64_t segment_bytes, std::uint64_t seed);

  // Kept in memory until flush().
  void append(const Entry& entry);
  // One write and one sync for all that has been appended.
  void flush();
  // Makes `last` the end of the log: an earlier entry to truncate, or a snapshot's zxid to skip to.
  void restart(Zxid last);

 private:
  void start_segment();

  Disk& disk_;
  std::uint64_t segment_bytes_;
  std::mt19937_64 salts_;
  SegmentHead head_{};
  std::unique_ptr<File> file_;
  std::uint64_t synced_ = 0;
  std::uint64_t file_size_ = 0;
  Zxid last_;
  Bytes unwritten_;
};

}  // namespace covey::storage
