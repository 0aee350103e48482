#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <span>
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

// This many writes of the log can be in flight at once.
inline constexpr std::size_t kMaxLogWrites = 8;

// Some entries, and the place in the newest segment that has been reserved for them.
struct LogWrite {
  std::vector<LogEntry> entries;
  std::size_t slot;       // No two writes in flight share a slot. It is below kMaxLogWrites.
  std::uint64_t padding;  // This many bytes before `begin` stay unused.
  std::uint64_t begin;
  std::uint64_t end;
  std::uint64_t zeros_end;  // Zeros are written from `end` up to here.
  std::uint64_t synced;     // The segment was on disk up to here when the place was reserved.
  bool expects_overlap;
};

// Appends entries to the log, like ZooKeeper's FileTxnLog.
class LogWriter {
 public:
  // Starts a new segment after `last`, so that the remains of a torn write can never follow a new
  // record. The segment appears atomically, with `entries` in it.
  LogWriter(Disk& disk, Zxid last, const LogOptions& options,
            const std::vector<LogEntry>& entries = {});

  [[nodiscard]] LogEnd end() const { return {header_, synced_zxid_}; }
  // The new owner is recorded from the next segment on.
  void set_owner(const LogOwner& owner) { options_.owner = owner; }

  // The next three calls block on the disk, and need all writes in flight to have finished.

  // Keeps the entry in memory until flush().
  void append(const LogEntry& entry) { unwritten_.push_back(entry); }
  // Writes all appended entries with one sync, and starts a new segment if this one is then full.
  void flush();
  // Makes `last` the end of the log. It is an earlier entry's zxid to truncate the log, or a
  // snapshot's zxid to continue after that snapshot.
  void restart(Zxid last);

  // The remaining calls split an append into three steps, so that several can be in flight. That
  // pads the log, which needs feature level 2. Only perform() touches the disk.

  // Whether a write of records of this size can begin now. It cannot if it would fill the segment.
  [[nodiscard]] bool can_begin(std::uint64_t record_bytes) const;
  // With `expects_overlap`, preallocation spends some time so that later writes can overlap.
  [[nodiscard]] LogWrite begin(std::vector<LogEntry> entries, bool expects_overlap);
  // Writes and syncs. It may run on any thread, beside the other writes in flight and these calls.
  void perform(const LogWrite& write);
  // Call this after perform(), in the order in which the writes began.
  void finish(const LogWrite& write);

 private:
  // What one write in flight has to itself.
  struct Slot {
    std::unique_ptr<File> file;
    Bytes buffer;
  };

  [[nodiscard]] std::uint64_t next_begin() const;
  void follow(const LogEntry& entry);
  void start_segment(const std::vector<LogEntry>& entries = {});

  Disk& disk_;
  LogOptions options_;
  std::mt19937_64 salts_;
  SegmentHeader header_{};
  std::array<Slot, kMaxLogWrites> slots_;
  std::vector<LogEntry> unwritten_;

  // These count the writes in flight too.
  Zxid last_;
  std::uint64_t end_ = 0;
  std::uint64_t file_size_ = 0;
  // These count only the finished writes.
  Zxid synced_zxid_{};
  std::uint64_t synced_ = 0;
  std::uint64_t synced_file_size_ = 0;

  std::size_t in_flight_ = 0;
  std::size_t newest_slot_ = 0;
  std::uint64_t recent_write_bytes_ = 0;  // This is a moving average.
};

// Returns how much of a segment the entry takes.
inline std::uint64_t record_bytes(const LogEntry& entry) {
  return kRecordHeaderBytes + entry.encoded().size();
}

}  // namespace covey::storage
