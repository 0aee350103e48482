#pragma once

// The interface through which the core reaches files. The server implements it with system calls,
// and the simulator with a fake that can lose power.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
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

// The disk had no room for a write.
class DiskFull : public StorageError {
 public:
  using StorageError::StorageError;
};

// The device could not read what it holds.
class Unreadable : public StorageError {
 public:
  using StorageError::StorageError;
};

// An open file. One thread uses it at a time. It stays usable after it is renamed or removed.
class File {
 public:
  virtual ~File() = default;

  [[nodiscard]] virtual std::uint64_t size() = 0;
  // Returns fewer bytes than requested only at the end of the file.
  [[nodiscard]] virtual Bytes read(std::uint64_t offset, std::size_t bytes) = 0;
  // Until sync() returns, a power cut may keep any combination of the written sectors.
  virtual void write(std::uint64_t offset, BytesView bytes) = 0;
  // A failure to write any part of the file is reported once to each File that was open at the
  // time.
  virtual void sync() = 0;
  // Grows the file to this size, and reserves the space on the disk.
  virtual void allocate(std::uint64_t bytes) = 0;
  // Hints that these synced bytes should leave the page cache.
  virtual void uncache(std::uint64_t /*offset*/, std::uint64_t /*bytes*/) {}
};

// One directory. Its methods block, may be called from several threads, and throw StorageError.
class Disk {
 public:
  virtual ~Disk() = default;

  // Returns the directory's path, for messages.
  [[nodiscard]] virtual std::string location() const = 0;
  [[nodiscard]] virtual std::uint64_t free_bytes() = 0;
  // Returns the names of the files and subdirectories, in any order.
  [[nodiscard]] virtual std::vector<std::string> list() = 0;
  // Returns null if there is no such file.
  [[nodiscard]] virtual std::unique_ptr<File> open(const std::string& name) = 0;
  // Creates an empty file, which replaces any file of that name.
  [[nodiscard]] virtual std::unique_ptr<File> create(const std::string& name) = 0;
  // Renames atomically, and replaces any file called `to`.
  virtual void rename(const std::string& from, const std::string& to) = 0;
  virtual void remove(const std::string& name) = 0;
  // Until this returns, a power cut may undo any create, rename or remove.
  virtual void sync() = 0;

  [[nodiscard]] bool contains(std::string_view name) {
    return std::ranges::count(list(), name) > 0;
  }
};

// Reports how far a long read of files has come.
using OnProgress = std::function<void(std::uint64_t done, std::uint64_t total)>;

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
