#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/base/codec.hpp"
#include "core/base/limits.hpp"
#include "core/storage/block.hpp"
#include "core/zookeeper/format.hpp"

namespace covey::zookeeper {

inline constexpr std::uint32_t kEmptyChecksum = 1;

// Returns the Adler-32 of `bytes`. `before` is the checksum of the bytes that precede them.
std::uint32_t checksum_of(BytesView bytes, std::uint32_t before = kEmptyChecksum);

// Is called with the size of each read from the file.
using OnBytesRead = std::function<void(std::size_t bytes)>;

// Reads one of ZooKeeper's files from start to end, and decompresses it if its name ends in .gz or
// .snappy. Memory is allocated only for bytes that have been read, never for a length that the file
// states. A returned view is valid until the next peek() or read(). Throws storage::DamageError.
class FileInput {
 public:
  FileInput(storage::Disk& disk, std::string name, OnBytesRead on_bytes_read = {});
  FileInput(const FileInput&) = delete;
  FileInput& operator=(const FileInput&) = delete;
  ~FileInput();

  // Returns all buffered bytes. They are fewer than `at_least` only at the end of the file.
  BytesView peek(std::size_t at_least);
  void skip(std::size_t bytes) { next_ += bytes; }

  template <typename Value>
  Value read() {
    for (std::size_t wanted = 1;;) {
      const BytesView bytes = peek(wanted);
      Reader reader(bytes);
      auto value = reader.read<Value>();
      if (reader.ok()) {
        skip(bytes.size() - reader.rest().size());
        return value;
      }
      if (bytes.size() < wanted || bytes.size() > kMaxValueBytes) {
        throw damage("it is cut short, or a length in it is wrong");
      }
      wanted = 2 * bytes.size();
    }
  }

  void expect(const FileHeader& header);
  // Returns the checksum of all that has been read or skipped.
  [[nodiscard]] std::uint32_t checksum() const;
  [[nodiscard]] std::uint64_t offset() const { return dropped_ + next_; }
  [[nodiscard]] storage::DamageError damage(std::string_view what) const {
    return {disk_, name_, offset(), what};
  }

 private:
  class Inflater;

  static constexpr std::size_t kMaxValueBytes = kLargestMaxRequestBytes;

  // Each adds to the buffer, or returns false at the end of the file.
  bool fill_plain();
  bool fill_from_gzip();
  bool fill_from_snappy();
  Bytes take_from_file(std::size_t bytes);

  storage::Disk& disk_;
  std::string name_;
  OnBytesRead on_bytes_read_;
  std::unique_ptr<storage::File> file_;
  std::uint64_t file_offset_ = 0;
  bool (FileInput::*fill_)() = &FileInput::fill_plain;
  std::unique_ptr<Inflater> inflater_;

  Bytes buffer_;
  std::size_t next_ = 0;
  std::uint64_t dropped_ = 0;  // This many bytes have been dropped from the front of the buffer.
  std::uint32_t dropped_checksum_ = kEmptyChecksum;
};

}  // namespace covey::zookeeper
