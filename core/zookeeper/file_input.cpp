#include "core/zookeeper/file_input.hpp"

#include <snappy-c.h>
#include <zlib.h>

#include <new>
#include <utility>

#include "core/base/text.hpp"

namespace covey::zookeeper {
namespace {

constexpr std::size_t kChunkBytes = 128 * kKiB;

// snappy-java has its own framing: this magic, two version numbers, and then blocks that each start
// with their length.
constexpr BytesView kSnappyMagic{"\x82SNAPPY\0", 8};
constexpr std::size_t kSnappyHeaderBytes = 16;
constexpr std::size_t kMaxSnappyBlockBytes = kMiB;  // ZooKeeper's blocks are 32 KiB.

}  // namespace

std::uint32_t checksum_of(BytesView bytes, std::uint32_t before) {
  // zlib starts afresh when it is given a null pointer.
  return bytes.empty()
             ? before
             : adler32_z(before, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

class FileInput::Inflater {
 public:
  Inflater() {
    constexpr int kGzipFraming = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipFraming) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  [[nodiscard]] bool needs_input() const { return stream_.avail_in == 0; }
  [[nodiscard]] bool has_ended() const { return status_ == Z_STREAM_END; }

  void feed(Bytes compressed) {
    compressed_ = std::move(compressed);
    stream_.next_in = reinterpret_cast<Bytef*>(compressed_.data());
    stream_.avail_in = compressed_.size();
  }

  // Returns false if the input is corrupt, or is not enough to make progress.
  bool append_to(Bytes& out) {
    out.resize(out.size() + kChunkBytes);
    stream_.next_out = reinterpret_cast<Bytef*>(&out[out.size() - kChunkBytes]);
    stream_.avail_out = kChunkBytes;
    status_ = inflate(&stream_, Z_NO_FLUSH);
    out.resize(out.size() - stream_.avail_out);
    return status_ == Z_OK || has_ended();
  }

 private:
  z_stream stream_{};
  Bytes compressed_;
  int status_ = Z_OK;
};

FileInput::FileInput(storage::Disk& disk, std::string name, OnBytesRead on_bytes_read)
    : disk_(disk),
      name_(std::move(name)),
      on_bytes_read_(std::move(on_bytes_read)),
      file_(disk.open(name_)) {
  if (!file_) {
    throw storage::StorageError(
        text("{}/{} was removed during the import. Stop ZooKeeper first", disk.location(), name_));
  }
  if (name_.ends_with(".gz")) {
    inflater_ = std::make_unique<Inflater>();
    fill_ = &FileInput::fill_from_gzip;
  } else if (name_.ends_with(".snappy")) {
    if (!take_from_file(kSnappyHeaderBytes).starts_with(kSnappyMagic)) {
      throw damage("it is not compressed with Snappy");
    }
    fill_ = &FileInput::fill_from_snappy;
  }
}

FileInput::~FileInput() = default;

BytesView FileInput::peek(std::size_t at_least) {
  if (buffer_.size() - next_ < at_least) {
    dropped_checksum_ = checksum();
    dropped_ += next_;
    buffer_.erase(0, std::exchange(next_, 0));
    while (buffer_.size() < at_least && (this->*fill_)()) {
    }
  }
  return BytesView{buffer_}.substr(next_);
}

void FileInput::expect(const FileHeader& header) {
  const auto found = read<FileHeader>();
  if (found.magic != header.magic) {
    throw storage::DamageError(disk_, name_, 0, "it is not the kind of file that its name says");
  }
  if (found.version != header.version) {
    throw damage(text("its format has version {}, not {}", found.version, header.version));
  }
}

std::uint32_t FileInput::checksum() const {
  return checksum_of(BytesView{buffer_}.substr(0, next_), dropped_checksum_);
}

bool FileInput::fill_plain() {
  const Bytes chunk = take_from_file(kChunkBytes);
  buffer_ += chunk;
  return !chunk.empty();
}

bool FileInput::fill_from_gzip() {
  if (inflater_->has_ended()) {
    return false;
  }
  if (inflater_->needs_input()) {
    inflater_->feed(take_from_file(kChunkBytes));
  }
  if (!inflater_->append_to(buffer_)) {
    throw damage("its gzip stream is cut short or wrong");
  }
  return true;
}

bool FileInput::fill_from_snappy() {
  const Bytes prefix = take_from_file(sizeof(std::uint32_t));
  if (prefix.empty()) {
    return false;
  }
  const std::size_t stated = Reader(prefix).read<std::uint32_t>();
  const Bytes block = take_from_file(stated <= kMaxSnappyBlockBytes ? stated : 0);
  std::size_t size = 0;
  if (snappy_uncompressed_length(block.data(), block.size(), &size) == SNAPPY_OK &&
      size <= kMaxSnappyBlockBytes) {
    const std::size_t start = buffer_.size();
    buffer_.resize(start + size);
    if (snappy_uncompress(block.data(), block.size(), &buffer_[start], &size) == SNAPPY_OK) {
      return true;
    }
  }
  throw damage("a Snappy block is cut short or wrong");
}

Bytes FileInput::take_from_file(std::size_t bytes) {
  Bytes taken = file_->read(file_offset_, bytes);
  file_offset_ += taken.size();
  if (on_bytes_read_) {
    on_bytes_read_(taken.size());
  }
  return taken;
}

}  // namespace covey::zookeeper
