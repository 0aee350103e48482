#pragma once

#include <cstdint>
#include <memory>
#include <random>
#include <vector>

#include "core/storage/disk.hpp"
#include "core/storage/log_entry.hpp"
#include "core/storage/segment.hpp"

namespace covey::storage {

// How far a log is on its disk.
struct LogEnd {
  SegmentHeader segment{};  // The newest.
  Zxid synced{};

  bool operator==(const LogEnd&) const = default;
};

struct LogOptions {
  std::uint64_t segment_bytes;
  std::uint64_t seed;  // For the salts.
  LogOwner owner;
  std::uint64_t last_sequence = 0;  // Of any segment that there has been, even if it is gone.
};

class LogWriter {
 public:
  // Starts a new segment after `last`, so that nothing left over from a torn write can ever follow
  // a new record. The segment appears with `entries` in it, or not at all.
  LogWriter(Disk& disk, Zxid last, const LogOptions& options,
            const std::vector<LogEntry>& entries = {});

  // After flush() or restart().
  [[nodiscard]] LogEnd end() const { return {header_, last_}; }
  // For later segments.
  void set_owner(const LogOwner& owner) { options_.owner = owner; }

  // Kept in memory until flush().
  void append(const LogEntry& entry);
  // One write and one sync for all that has been appended.
  void flush();
  // Makes `last` the end of the log: an earlier entry to truncate, or a snapshot's zxid to skip to.
  void restart(Zxid last);

 private:
  void start_segment(const std::vector<LogEntry>& entries = {});

  Disk& disk_;
  LogOptions options_;
  std::mt19937_64 salts_;
  SegmentHeader header_{};
  std::unique_ptr<File> file_;
  std::uint64_t synced_ = 0;
  std::uint64_t file_size_ = 0;
  Zxid last_;
  Bytes unwritten_;
};

}  // namespace covey::storage
