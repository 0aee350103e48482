#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/storage/disk.hpp"
#include "tests/sim/random.hpp"

namespace covey::sim {

// Thrown when the machine stops in the middle of a call. It is not a StorageError, so that the
// product cannot handle it.
class PowerCut : public std::exception {
 public:
  [[nodiscard]] const char* what() const noexcept override { return "the power was cut"; }
};

// What happens to the operation that FakeDisk::fail_after() chooses.
enum class DiskFault : std::uint8_t {
  power_cut,   // It and all later operations throw PowerCut, until cut_power().
  io_error,    // It alone throws StorageError. A failed sync loses random sectors.
  full,        // Whatever needs space throws DiskFull, until repair().
  read_error,  // It alone throws Unreadable. fail_after() then counts only reads.
};

// A directory in memory that knows what has been synced. Killing a process needs no call here,
// because the next process finds everything as it was, synced or not. It is not thread-safe.
class FakeDisk final : public storage::Disk {
 public:
  static constexpr std::size_t kSectorBytes = 512;

  explicit FakeDisk(std::uint64_t seed = 1, std::string location = "fake-disk");

  [[nodiscard]] std::string location() const override { return location_; }
  [[nodiscard]] std::uint64_t free_bytes() override;
  [[nodiscard]] std::vector<std::string> list() override;
  [[nodiscard]] std::unique_ptr<storage::File> open(const std::string& name) override;
  [[nodiscard]] std::unique_ptr<storage::File> create(const std::string& name) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& name) override;
  void sync() override;

  // Counts the writes, syncs, creates, renames and removes so far, but not the reads.
  [[nodiscard]] std::uint64_t operations() const { return operations_; }
  // Counts the calls that an injected fault has failed.
  [[nodiscard]] std::uint64_t failures() const { return failures_; }
  // Lets that many more operations succeed. Replaces any fault that was planned before.
  void fail_after(std::uint64_t operations, DiskFault fault);
  // Cancels the planned fault, and frees space.
  void repair() { plan_.reset(); }
  // Limits the total size of the files.
  void set_capacity(std::uint64_t bytes) { capacity_ = bytes; }

  // The function runs before each operation, listing and opening, so it can act as another thread.
  void set_interruption(std::function<void()> other_thread) {
    interruption_ = std::move(other_thread);
  }

  [[nodiscard]] bool has_unsynced_rename() const;

  // Keeps a seeded part of what was not synced, and then repairs the disk. Each sector goes back
  // to any content that it has had since its file's last sync, and so does the file's size.
  // Directory operations are kept in any combination, but in order where they share a name.
  void cut_power();
  // Like cut_power(), but keeps nothing that was not synced.
  void lose_unsynced();

  // These two damage a file durably. `bit` counts from the start of the file.
  void flip_bit(const std::string& name, std::uint64_t bit);
  void make_unreadable(const std::string& name, std::uint64_t offset);
  // Each file's contents, as a copy of the directory would have them.
  using Image = std::map<std::string, Bytes>;
  [[nodiscard]] Image image() const;
  // Durably replaces all the files.
  void restore(const Image& image);
  // Reads without any injected fault. The result is empty if there is no such file.
  [[nodiscard]] Bytes peek(const std::string& name, std::uint64_t offset, std::size_t bytes) const;
  // The offset just past the file's last byte that is not zero.
  [[nodiscard]] std::uint64_t written_bytes(const std::string& name) const;
  // Removes every file, as if the disk had been replaced.
  void wipe();

 private:
  class Contents;
  class OpenFile;
  using Entries = std::map<std::string, std::shared_ptr<Contents>>;

  // A create has no `from`, and a remove no `to`.
  struct NameChange {
    std::string from;
    std::string to;
    std::shared_ptr<Contents> contents;
  };
  struct Plan {
    std::uint64_t first_failure;
    DiskFault fault;
  };

  static void apply(const NameChange& change, Entries& entries);
  void change_name(NameChange change);
  void lose_some_unsynced(std::uint64_t kept_percent);
  // Counts one operation, and throws if it is to fail.
  void begin_operation(const std::string& name, std::uint64_t needed_bytes);
  void begin_read(const std::string& name);
  [[nodiscard]] const std::shared_ptr<Contents>& existing(const std::string& name) const;

  Random random_;
  std::string location_;
  Entries entries_;
  Entries synced_entries_;
  std::vector<NameChange> unsynced_changes_;
  std::uint64_t operations_ = 0;
  std::uint64_t reads_ = 0;
  std::uint64_t failures_ = 0;
  std::optional<Plan> plan_;
  std::optional<std::uint64_t> capacity_;
  std::function<void()> interruption_ = [] {};
};

}  // namespace covey::sim
