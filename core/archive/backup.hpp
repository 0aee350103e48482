#pragma once

// A backup is one snapshot in a file that can be verified by itself. core/storage/README.md has the
// layout.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/base/ids.hpp"
#include "core/base/time.hpp"
#include "core/storage/block.hpp"
#include "core/tree/state.hpp"

namespace covey::archive {

// This declaration is the format of a backup's header.
struct BackupLabel {
  ClusterId cluster{};
  ServerId server{};  // The member that it was taken from.
  Zxid zxid{};
  WallTime taken{};

  bool operator==(const BackupLabel&) const = default;
};

// Turns a snapshot into the bytes of a backup, a piece at a time. It keeps the snapshot open, so
// that may be purged meanwhile. Throws StorageError.
class BackupSource {
 public:
  BackupSource(storage::Disk& data_disk, const BackupLabel& label);

  [[nodiscard]] const BackupLabel& label() const { return label_; }
  // Within a few bytes, for showing progress.
  [[nodiscard]] std::uint64_t size() const { return size_; }
  // Empty once the backup is complete.
  Bytes next();

 private:
  BackupLabel label_;
  std::function<Bytes()> next_part_;  // Until the snapshot's end.
  std::optional<Bytes> first_part_;   // It decides the format's version, so it is read ahead.
  std::uint64_t size_ = 0;
  std::uint64_t offset_ = 0;
  std::uint64_t seal_;
};

// A backup on its way to a disk. Until keep() has returned, `name` is as it was, and destroying
// this removes what was written. Throws StorageError.
class BackupDraft {
 public:
  // It replaces any other draft with the same `tag`.
  BackupDraft(storage::Disk& disk, std::string name, std::string_view tag);
  BackupDraft(const BackupDraft&) = delete;
  BackupDraft& operator=(const BackupDraft&) = delete;
  ~BackupDraft();

  [[nodiscard]] const std::string& draft_name() const { return draft_name_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  void append(BytesView bytes);
  // Reads it back, and gives it its name only if it is whole. Otherwise throws Damage.
  BackupLabel commit();

 private:
  storage::Disk& disk_;
  std::string name_;
  std::string draft_name_;
  std::unique_ptr<storage::File> file_;
  std::uint64_t size_ = 0;
  std::uint64_t synced_ = 0;
};

// Whether it begins as a backup of any version does.
bool is_backup(storage::File& file);

struct Backup {
  BackupLabel label;
  std::unique_ptr<tree::State> state;
};

using OnProgress = std::function<void(std::uint64_t bytes_read, std::uint64_t bytes)>;

// Each throws Damage for a file that is no whole backup, and StorageError for one that is missing
// or from a later release. The first looks only at the header.
BackupLabel read_backup_label(storage::Disk& disk, const std::string& name);
Backup read_backup(storage::Disk& disk, const std::string& name, const OnProgress& progress = {});

}  // namespace covey::archive
