#pragma once

// The checksummed blocks and atomic writes that all of Covey's files share. README.md in this
// folder has the layouts.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/codec.hpp"
#include "core/base/feature_level.hpp"
#include "core/storage/disk.hpp"

namespace covey::storage {

// A file does not hold what was synced to it. A member of an ensemble recovers from this by being
// rebuilt from the leader.
class DamageError : public StorageError {
 public:
  DamageError(const Disk& disk, const std::string& name, std::uint64_t offset,
              std::string_view what);
  explicit DamageError(const std::string& message) : StorageError(message) {}
};

enum class FileKind : std::uint32_t {
  epochs = 0x43565945,      // "CVYE"
  segment = 0x4356594C,     // "CVYL"
  snapshot = 0x43565953,    // "CVYS"
  watermarks = 0x43565957,  // "CVYW"
};

// Appends `bytes` as a block, with their length and checksum. The checksum also covers `offset`,
// the block's position in its file.
void append_block(Bytes& out, std::uint64_t offset, BytesView bytes);

// Returns a file's first block: its kind, the format version, and then `contents`. The version is
// the feature level that a release must know in order to use the file.
Bytes header_block(FileKind kind, BytesView contents, std::uint32_t version = kFirstFeatureLevel);

// Reads a file's blocks in order. Throws DamageError for a block that is incomplete or corrupt.
class BlockReader {
 public:
  // Returns nothing if there is no such file. Throws StorageError if a later release wrote it.
  static std::optional<BlockReader> open(Disk& disk, const std::string& name, FileKind kind,
                                         std::uint64_t header_offset = 0);

  [[nodiscard]] std::uint32_t version() const { return version_; }

  template <typename Contents>
  [[nodiscard]] Contents header() const {
    auto contents = decode<Contents>(header_);
    if (!contents) {
      throw damage(0, "its header is incomplete");
    }
    return std::move(*contents);
  }

  Bytes next();
  // Reads raw bytes, regardless of blocks. A read that fails twice counts as damage.
  [[nodiscard]] Bytes read(std::uint64_t offset, std::size_t bytes) const;
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  void seek(std::uint64_t offset) { offset_ = offset; }

  [[nodiscard]] File& file() const { return *file_; }
  [[nodiscard]] DamageError damage(std::uint64_t offset, std::string_view what) const {
    return {*disk_, name_, offset, what};
  }

 private:
  BlockReader(Disk& disk, std::string name, std::unique_ptr<File> file);

  Disk* disk_;
  std::string name_;
  std::unique_ptr<File> file_;
  std::uint64_t offset_ = 0;
  std::uint32_t version_ = 0;
  Bytes header_;
};

// A file is written under a name with this suffix, and is renamed once it is complete.
inline constexpr std::string_view kDraftSuffix = ".draft";

// Creates or replaces a small file, atomically and durably.
std::unique_ptr<File> write_atomically(Disk& disk, const std::string& name, BytesView bytes);

// A file that is written from start to end as a draft. A large one is synced as it grows, because
// one large sync at the end would delay the syncs of a log on the same device.
class DraftFile {
 public:
  DraftFile(Disk& disk, std::string name)
      : disk_(disk), name_(std::move(name)), file_(disk.create(name_)) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  void append(BytesView bytes);
  // Syncs the draft, renames it, and syncs the directory. Returns the file, which is still open.
  std::unique_ptr<File> commit(const std::string& name);
  void remove() { disk_.remove(name_); }

 private:
  Disk& disk_;
  std::string name_;
  std::unique_ptr<File> file_;
  std::uint64_t size_ = 0;
  std::uint64_t synced_ = 0;
};

// Removes `prefix` and 16 hexadecimal digits from the front of `name`, and returns their value.
std::optional<std::uint64_t> take_number(std::string_view& name, std::string_view prefix);

}  // namespace covey::storage
