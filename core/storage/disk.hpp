#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/base/bytes.hpp"

namespace covey::storage {

// The disk refused an operation, or holds something that this server must not start from.
// The message names the file and the cause.
class StorageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A write found no room.
class DiskFull : public StorageError {
 public:
  using StorageError::StorageError;
};

// The device could not read what it holds.
class Unreadable : public StorageError {
 public:
  using StorageError::StorageError;
};

// One thread uses a File at a time. It stays usable after its name is changed or removed.
class File {
 public:
  virtual ~File() = default;

  [[nodiscard]] virtual std::uint64_t size() = 0;
  // Fewer bytes than asked for only at the end of the file.
  [[nodiscard]] virtual Bytes read(std::uint64_t offset, std::size_t bytes) = 0;
  // Until sync() returns, a power cut may keep any of these sectors, in any combination.
  virtual void write(std::uint64_t offset, BytesView bytes) = 0;
  virtual void sync() = 0;
  // Grows the file to this size, and takes the room for it on the disk.
  virtual void allocate(std::uint64_t bytes) = 0;
  // A hint: these synced bytes are unlikely to be read soon.
  virtual void uncache(std::uint64_t /*offset*/, std::uint64_t /*bytes*/) {}
};

// One directory. Calls block, may come from several threads, and throw StorageError.
class Disk {
 public:
  virtual ~Disk() = default;

  // Where the directory is, for messages.
  [[nodiscard]] virtual std::string location() const = 0;
  [[nodiscard]] virtual std::uint64_t free_bytes() = 0;
  // The names of its files and subdirectories, in any order.
  [[nodiscard]] virtual std::vector<std::string> list() = 0;
  // Null if there is no such file.
  [[nodiscard]] virtual std::unique_ptr<File> open(const std::string& name) = 0;
  // A new, empty file, in place of any other of that name.
  [[nodiscard]] virtual std::unique_ptr<File> create(const std::string& name) = 0;
  // Atomic, and replaces `to`.
  virtual void rename(const std::string& from, const std::string& to) = 0;
  virtual void remove(const std::string& name) = 0;
  // Until this returns, a power cut may undo any create, rename or remove.
  virtual void sync() = 0;
};

// A server's dataDir and dataLogDir, which may be the same object.
struct Directories {
  Disk& data;
  Disk& log;

  [[nodiscard]] bool are_separate() const { return &data != &log; }
  [[nodiscard]] std::vector<Disk*> each() const {
    return are_separate() ? std::vector{&data, &log} : std::vector{&data};
  }
};

}  // namespace covey::storage
