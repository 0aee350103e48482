#include "core/runtime/posix_disk.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include "core/base/text.hpp"
#include "core/runtime/posix.hpp"

namespace covey::runtime {
namespace {

namespace fs = std::filesystem;
using storage::StorageError;

constexpr mode_t kPrivateFile = 0600;
constexpr mode_t kPrivateDirectory = 0700;

[[noreturn]] void fail(std::string_view action, const fs::path& path, int error = errno) {
  throw StorageError(text("cannot {} {}: {}", action, printable(path.native()),
                          std::generic_category().message(error)));
}

class PosixFile final : public storage::File {
 public:
  PosixFile(Descriptor descriptor, fs::path path)
      : descriptor_(std::move(descriptor)), path_(std::move(path)) {}

  std::uint64_t size() override {
    struct stat status{};
    if (fstat(descriptor_.get(), &status) != 0) {
      fail("measure", path_);
    }
    return status.st_size;
  }

  Bytes read(std::uint64_t offset, std::size_t bytes) override {
    Bytes result(bytes, '\0');
    std::size_t filled = 0;
    while (filled < bytes) {
      const ssize_t count = TEMP_FAILURE_RETRY(pread(
          descriptor_.get(), &result[filled], bytes - filled, static_cast<off_t>(offset + filled)));
      if (count < 0) {
        fail("read", path_);
      }
      if (count == 0) {
        break;
      }
      filled += count;
    }
    result.resize(filled);
    return result;
  }

  void write(std::uint64_t offset, BytesView bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = TEMP_FAILURE_RETRY(
          pwrite(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
      if (count < 0) {
        fail("write", path_);
      }
      bytes.remove_prefix(count);
      offset += count;
    }
  }

  void sync() override {
    if (fdatasync(descriptor_.get()) != 0) {
      const int error = errno;
      // Linux now counts the unwritten pages as clean. A restarted server must not read them from
      // the cache and vouch for them.
      posix_fadvise(descriptor_.get(), 0, 0, POSIX_FADV_DONTNEED);
      fail("sync", path_, error);
    }
  }

  void uncache(std::uint64_t offset, std::uint64_t bytes) override {
    posix_fadvise(descriptor_.get(), static_cast<off_t>(offset), static_cast<off_t>(bytes),
                  POSIX_FADV_DONTNEED);
  }

 private:
  Descriptor descriptor_;
  fs::path path_;
};

Descriptor open_directory(const fs::path& path) {
  Descriptor directory(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory) {
    fail("open the directory", path);
  }
  return directory;
}

void sync_directory(const Descriptor& directory, const fs::path& path) {
  if (fsync(directory.get()) != 0) {
    fail("sync", path);
  }
}

// A synced file is lost with its directory, unless that is synced into its parent too.
void make_durable_directory(const fs::path& path) {
  if (access(path.c_str(), F_OK) == 0) {
    return;
  }
  const fs::path parent = path.parent_path();
  make_durable_directory(parent);
  if (mkdir(path.c_str(), kPrivateDirectory) != 0 && errno != EEXIST) {
    fail("create the directory", path);
  }
  sync_directory(open_directory(parent), parent);
}

enum class Use : std::uint8_t { own, read, share };

class PosixDisk final : public storage::Disk {
 public:
  PosixDisk(fs::path path, Use use)
      : path_(std::move(path)), use_(use), directory_(open_directory(path_)) {
    if (use != Use::share &&
        flock(directory_.get(), use == Use::own ? LOCK_EX | LOCK_NB : LOCK_SH | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) {
        fail("lock", path_);
      }
      throw StorageError(text("{} is in use by {}", printable(path_.native()),
                              use == Use::own
                                  ? "another server. Stop that one, or choose another directory."
                                  : "a server. Stop it first."));
    }
    if (use != Use::own) {
      return;
    }
    // A directory that holds other things is not ours to change. Our files are private anyway.
    if (const auto names = list(); names.empty() || names == std::vector<std::string>{"myid"}) {
      keep_others_out();
    }
  }

  // Closing is not enough: a forked child may share the descriptor.
  ~PosixDisk() override {
    if (getpid() == owner_) {
      flock(directory_.get(), LOCK_UN);
    }
  }

  std::string location() const override { return path_; }

  std::vector<std::string> list() override {
    try {
      std::vector<std::string> names;
      for (const auto& entry : fs::directory_iterator(path_)) {
        names.push_back(entry.path().filename());
      }
      return names;
    } catch (const fs::filesystem_error& error) {
      fail("list", path_, error.code().value());
    }
  }

  std::unique_ptr<storage::File> open(const std::string& name) override {
    Descriptor file(openat(directory_.get(), name.c_str(),
                           use_ == Use::own ? O_RDWR | O_CLOEXEC : O_RDONLY | O_CLOEXEC));
    if (const int error = errno; !file && error != ENOENT) {
      fail("open", path_ / name, error);
    }
    return file ? std::make_unique<PosixFile>(std::move(file), path_ / name) : nullptr;
  }

  std::unique_ptr<storage::File> create(const std::string& name) override {
    remove(name);  // Truncating it instead would empty it for whoever has it open.
    Descriptor file(openat(directory_.get(), name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
                           kPrivateFile));
    if (const int error = errno; !file) {
      fail("create", path_ / name, error);
    }
    return std::make_unique<PosixFile>(std::move(file), path_ / name);
  }

  void rename(const std::string& from, const std::string& to) override {
    if (renameat(directory_.get(), from.c_str(), directory_.get(), to.c_str()) != 0) {
      const int error = errno;
      fail("rename", path_ / from, error);
    }
  }

  void remove(const std::string& name) override {
    if (unlinkat(directory_.get(), name.c_str(), 0) != 0 && errno != ENOENT) {
      const int error = errno;
      fail("remove", path_ / name, error);
    }
  }

  void sync() override { sync_directory(directory_, path_); }

 private:
  void keep_others_out() {
    struct stat status{};
    if (fstat(directory_.get(), &status) == 0 && status.st_uid == geteuid() &&
        (status.st_mode & S_ISVTX) == 0) {
      fchmod(directory_.get(), kPrivateDirectory);
    }
  }

  fs::path path_;
  Use use_;
  Descriptor directory_;
  pid_t owner_ = getpid();
};

}  // namespace

std::unique_ptr<storage::Disk> open_disk(const std::string& directory) {
  const fs::path path = fs::absolute(directory);
  make_durable_directory(path);
  return std::make_unique<PosixDisk>(path, Use::own);
}

std::unique_ptr<storage::Disk> open_other_disk(const std::string& directory,
                                               const storage::Disk& open) {
  std::error_code missing;
  return fs::equivalent(directory, open.location(), missing) ? nullptr : open_disk(directory);
}

std::unique_ptr<storage::Disk> open_disk_to_read(const std::string& directory) {
  return std::make_unique<PosixDisk>(fs::absolute(directory), Use::read);
}

std::unique_ptr<storage::Disk> open_shared_disk(const std::string& directory) {
  return std::make_unique<PosixDisk>(fs::absolute(directory), Use::share);
}

}  // namespace covey::runtime
