#pragma once

#include <cstdint>
#include <memory>
#include <random>
#include <vector>

#include "core/storage/disk.hpp"
#include "core/storage/log_entry.hpp"
#include "core/storage/segment.hpp"

namespace covey::storage {

// How far the log is on disk.
struct LogEnd {
  SegmentHeader segment{};  // `segment` is the newest segment.
  Zxid synced{};

  bool operator==(const LogEnd&) const = default;
};

struct LogOptions {
  std::uint64_t segment_bytes;
  std::uint64_t seed;  // The segments' salts are generated from this seed.
  LogOwner owner;
  // `last_sequence` is the highest sequence number that any segment has had, even one that is gone.
  std::uint64_t last_sequence = 0;
};

// Appends entries to the log, like ZooKeeper's FileTxnLog.
class LogWriter {
 public:
  // Starts a new segment after `last`, so that the remains of a torn write can never follow a new
  // record. The segment appears atomically, with `entries` in it.
  LogWriter(Disk& disk, Zxid last, const LogOptions& options,
            const std::vector<LogEntry>& entries = {});

  // The result is valid only after flush() or restart().
  [[nodiscard]] LogEnd end() const { return {header_, last_}; }
  // The new owner is recorded from the next segment on.
  void set_owner(const LogOwner& owner) { options_.owner = owner; }

  // Keeps the entry in memory until flush().
  void append(const LogEntry& entry);
  // Writes all appended entries with one write and one sync.
  void flush();
  // Makes `last` the end of the log. It is an earlier entry's zxid to truncate the log, or a
  // snapshot's zxid to continue after that snapshot.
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
