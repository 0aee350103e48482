#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/storage/log_writer.hpp"
#include "core/storage/recovery.hpp"
#include "core/storage/snapshot.hpp"
#include "tests/sim/fake_disk.hpp"

namespace covey::storage {

using Zxids = std::vector<std::uint64_t>;

inline DirectoryOwner standalone() {
  return {ServerId{1}, true};
}
inline DirectoryOwner member() {
  return {ServerId{1}, false};
}

inline bool mentions(const std::string& message, std::string_view part) {
  return message.find(part) != std::string::npos;
}

// One server's files, and what the last recovery found in them.
struct Files final : ReplayTarget {
  static constexpr Epochs kEpochs{ClusterId{7}, Epoch{3}, ServerId{1}, Epoch{3}};

  explicit Files(std::uint64_t seed = 1, DirectoryOwner whose = standalone(),
                 std::uint64_t segment = kMiB)
      : disk(seed), owner(whose), segment_bytes(segment) {
    restart();
    save_epochs(disk, {owner, epochs = kEpochs});
  }

  void start_from(Zxid zxid) override {
    snapshot = last = raw(zxid);
    entries.clear();
  }
  bool snapshot_part(BytesView /*part*/) override { return true; }
  void entry(LogEntry entry) override { entries.push_back(last = raw(entry.last())); }

  void restart() {
    const LoadResult found = load_directories(
        {disk, disk}, *this, Logger([this](LogLevel, std::string_view line) { logged += line; }));
    if (!found.damage.empty()) {
      throw DamageError(found.damage);
    }
    prepare_for_writing({disk, disk}, found);
    epochs = found.epochs.value_or(EpochsFile{}).epochs;
    log = std::make_unique<LogWriter>(
        disk, Zxid{last},
        LogOptions{segment_bytes, ++starts, {.directory = 5}, found.last_sequence});
    watermarks.emplace(disk);
    mark();
  }

  std::string refusal() {
    try {
      restart();
    } catch (const StorageError& error) {
      return error.what();
    }
    return "it started";
  }

  void append(const Zxids& zxids) {
    for (const std::uint64_t zxid : zxids) {
      log->append(LogEntry({Zxid{std::exchange(last, zxid)}, Zxid{zxid}, {}}, Bytes(400, 'x')));
    }
    log->flush();
  }

  void mark() { watermarks->write({{owner, epochs}, log->end()}); }

  void take_snapshot(std::uint64_t zxid) {
    SnapshotWriter writer(disk, Zxid{zxid}, "test");
    writer.add("state");
    writer.finish();
  }

  std::string newest_segment() { return list_segments(disk).back().name(); }

  sim::FakeDisk disk;
  DirectoryOwner owner;
  std::uint64_t segment_bytes;
  std::unique_ptr<LogWriter> log;
  std::optional<WatermarksWriter> watermarks;
  std::uint64_t starts = 0;
  Epochs epochs;
  std::uint64_t snapshot = 0;
  std::uint64_t last = 0;
  Zxids entries;
  std::string logged;
};

}  // namespace covey::storage
