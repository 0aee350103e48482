#pragma once

// What all of Covey's files have in common. README.md in this folder has the layouts.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/base/codec.hpp"
#include "core/base/feature_level.hpp"
#include "core/storage/disk.hpp"

namespace covey::storage {

// A file does not hold what was synced to it. A member of an ensemble can be rebuilt from this.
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

// A block is some bytes with their length and checksum. The checksum covers the block's offset too.
void append_block(Bytes& out, std::uint64_t offset, BytesView bytes);

// A file's first block: its kind, the format's version, and then `contents`. The version is the
// feature level that a release must know in order to use the file.
Bytes header_block(FileKind kind, BytesView contents, std::uint32_t version = kFirstFeatureLevel);

// Reads a file's blocks in order. Throws Damage for one that is not whole.
class BlockReader {
 public:
  // Nothing if there is no such file. Throws StorageError if a later release wrote it.
  static std::optional<BlockReader> open(Disk& disk, const std::string& name, FileKind kind,
                                         std::uint64_t head_offset = 0);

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
  // Any bytes of the file. A read that fails twice is damage.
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

// A file is written under a name with this ending, and gets its real name once it is whole.
inline constexpr std::string_view kDraftSuffix = ".draft";

// Syncs the draft and renames it, durably.
void commit_draft(Disk& disk, File& draft, const std::string& draft_name, const std::string& name);
// Creates or replaces a small file, atomically and durably.
std::unique_ptr<File> write_atomically(Disk& disk, const std::string& name, BytesView bytes);

// Takes `prefix` and then 16 hexadecimal digits off the front of a file's name.
std::optional<std::uint64_t> take_number(std::string_view& name, std::string_view prefix);

}  // namespace covey::storage
