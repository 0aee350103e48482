#include "core/storage/block.hpp"

#include <charconv>
#include <utility>

#include "core/base/hash.hpp"
#include "core/base/limits.hpp"
#include "core/base/text.hpp"

namespace covey::storage {
namespace {

struct BlockHeader {
  std::uint32_t size;
  std::uint64_t checksum;
};
constexpr std::size_t kBlockHeaderBytes = 12;

}  // namespace

DamageError::DamageError(const Disk& disk, const std::string& name, std::uint64_t offset,
                         std::string_view what)
    : StorageError(text("{}/{} is damaged at byte {}: {}", disk.location(), name, offset, what)) {}

void append_block(Bytes& out, std::uint64_t offset, BytesView bytes) {
  Writer(out).write(
      BlockHeader{static_cast<std::uint32_t>(bytes.size()), hash_bytes(bytes, offset)});
  out.append(bytes);
}

Bytes header_block(FileKind kind, BytesView contents, std::uint32_t version) {
  Bytes block;
  append_block(block, 0, encode(kind, version).append(contents));
  return block;
}

BlockReader::BlockReader(Disk& disk, std::string name, std::unique_ptr<File> file)
    : disk_(&disk), name_(std::move(name)), file_(std::move(file)) {}

std::optional<BlockReader> BlockReader::open(Disk& disk, const std::string& name, FileKind kind,
                                             std::uint64_t header_offset) {
  std::unique_ptr<File> file;
  try {
    file = disk.open(name);
  } catch (const Unreadable& error) {
    throw DamageError(disk, name, 0, error.what());
  }
  if (!file) {
    return std::nullopt;
  }
  BlockReader blocks(disk, name, std::move(file));
  blocks.seek(header_offset);
  const Bytes header = blocks.next();
  Reader reader(header);
  if (reader.read<FileKind>() != kind) {
    throw blocks.damage(header_offset, "it is another kind of file");
  }
  blocks.version_ = reader.read<std::uint32_t>();
  if (blocks.version_ < kFirstFeatureLevel || blocks.version_ > kNewestFeatureLevel) {
    throw StorageError(
        text("{}/{} has format version {}, and this release reads versions up to {}; "
             "run the release that wrote it",
             disk.location(), name, blocks.version_, kNewestFeatureLevel));
  }
  blocks.header_ = reader.rest();
  return blocks;
}

Bytes BlockReader::read(std::uint64_t offset, std::size_t bytes) const {
  for (bool is_retry = false;; is_retry = true) {
    try {
      return file_->read(offset, bytes);
    } catch (const Unreadable& error) {
      if (is_retry) {
        throw damage(offset, error.what());
      }
    }
  }
}

Bytes BlockReader::next() {
  const auto header = decode<BlockHeader>(read(offset_, kBlockHeaderBytes));
  if (!header || offset_ + kBlockHeaderBytes + header->size > file_->size()) {
    throw damage(offset_, "it is cut short");
  }
  Bytes bytes = read(offset_ + kBlockHeaderBytes, header->size);
  if (hash_bytes(bytes, offset_) != header->checksum) {
    throw damage(offset_, "a checksum is wrong");
  }
  offset_ += kBlockHeaderBytes + bytes.size();
  return bytes;
}

std::unique_ptr<File> write_atomically(Disk& disk, const std::string& name, BytesView bytes) {
  DraftFile draft(disk, text("{}{}", name, kDraftSuffix));
  draft.append(bytes);
  return draft.commit(name);
}

void DraftFile::append(BytesView bytes) {
  file_->write(size_, bytes);
  size_ += bytes.size();
  if (size_ - synced_ >= 4 * kMiB) {
    file_->sync();
    synced_ = size_;
  }
}

std::unique_ptr<File> DraftFile::commit(const std::string& name) {
  file_->sync();
  disk_.rename(name_, name);
  disk_.sync();
  return std::move(file_);
}

std::optional<std::uint64_t> take_number(std::string_view& name, std::string_view prefix) {
  constexpr std::size_t kDigits = 16;
  if (!name.starts_with(prefix) || name.size() < prefix.size() + kDigits) {
    return std::nullopt;
  }
  const std::string_view digits = name.substr(prefix.size(), kDigits);
  std::uint64_t number = 0;
  if (std::from_chars(digits.begin(), digits.end(), number, 16).ptr != digits.end()) {
    return std::nullopt;
  }
  name.remove_prefix(prefix.size() + kDigits);
  return number;
}

}  // namespace covey::storage
