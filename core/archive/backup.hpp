#pragma once

// A backup is one snapshot in a self-contained, checksummed file. storage/README.md has the layout.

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
  ServerId server{};  // The backup was taken from this server.
  Zxid zxid{};
  WallTime taken{};

  bool operator==(const BackupLabel&) const = default;
};

// Turns a snapshot into the bytes of a backup, a piece at a time. It keeps the snapshot open, so
// the snapshot may be purged meanwhile. Throws StorageError.
class BackupSource {
 public:
  BackupSource(storage::Disk& data_disk, const BackupLabel& label);

  [[nodiscard]] const BackupLabel& label() const { return label_; }
  // Returns the backup's approximate size, for showing progress.
  [[nodiscard]] std::uint64_t size() const { return size_; }
  // Returns the next piece, which is empty once the backup is complete.
  Bytes next();

 private:
  BackupLabel label_;
  std::function<Bytes()> next_part_;  // `next_part_` is null after the snapshot's last part.
  // The first part decides the format version, so it is read ahead.
  std::optional<Bytes> first_part_;
  std::uint64_t size_ = 0;
  std::uint64_t offset_ = 0;
  std::uint64_t seal_;
};

// A backup that is being written. The file `name` is untouched until commit() returns. Destroying
// an uncommitted draft removes what was written. Throws StorageError.
class BackupDraft {
 public:
  // The draft replaces any other draft with the same `tag`.
  BackupDraft(storage::Disk& disk, std::string name, std::string_view tag);
  BackupDraft(const BackupDraft&) = delete;
  BackupDraft& operator=(const BackupDraft&) = delete;
  ~BackupDraft();

  [[nodiscard]] const std::string& draft_name() const { return draft_.name(); }
  [[nodiscard]] std::uint64_t size() const { return draft_.size(); }
  void append(BytesView bytes) { draft_.append(bytes); }
  // Reads the draft back, and renames it only if it is intact. Otherwise throws DamageError.
  BackupLabel commit();

 private:
  storage::Disk& disk_;
  std::string name_;
  storage::DraftFile draft_;
  bool is_committed_ = false;
};

// Whether the file begins like a backup of any version.
bool is_backup(storage::File& file);

struct Backup {
  BackupLabel label;
  std::unique_ptr<tree::State> state;
};

// These throw DamageError if the file is not an intact backup, and StorageError if it is missing or
// comes from a later release. read_backup_label() reads only the header. `progress` counts bytes.
BackupLabel read_backup_label(storage::Disk& disk, const std::string& name);
Backup read_backup(storage::Disk& disk, const std::string& name,
                   const storage::OnProgress& progress = {});

}  // namespace covey::archive
