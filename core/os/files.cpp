#include "core/os/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "core/base/limits.hpp"
#include "core/base/text.hpp"
#include "core/os/descriptor.hpp"

namespace covey::os {

namespace fs = std::filesystem;

namespace {

std::optional<Bytes> read_up_to(int descriptor, std::size_t limit) {
  Bytes content;
  std::array<char, 64 * kKiB> block{};
  for (ssize_t size = 1; size > 0 && content.size() <= limit;) {
    size = TEMP_FAILURE_RETRY(read(descriptor, block.data(), block.size()));
    if (size < 0) {
      return std::nullopt;
    }
    content.append(block.data(), size);
  }
  return content;
}

}  // namespace

void reserve_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) {
      open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
  }
}

bool is_terminal(std::FILE* stream) {
  return isatty(fileno(stream)) != 0;
}

std::optional<Bytes> read_file(const std::string& path, std::size_t limit) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file ? read_up_to(file.get(), limit) : std::nullopt;
}

std::optional<Bytes> read_standard_input(std::size_t limit) {
  return read_up_to(STDIN_FILENO, limit);
}

bool create_private_file(const std::string& path, BytesView content) {
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  return file && write(file.get(), content.data(), content.size()) == std::ssize(content) &&
         fsync(file.get()) == 0;
}

std::string make_temporary_directory() {
  const fs::path parent = fs::absolute(fs::temp_directory_path());
  std::string name = parent / "covey-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw_last_error("cannot make a directory in " + printable(parent.native()));
  }
  return name;
}

void act_as_owner_of(const std::string& directory) {
  fs::path existing = directory;
  struct stat status{};
  while (stat(existing.c_str(), &status) != 0 && existing.has_relative_path()) {
    existing = existing.parent_path();
  }
  if (geteuid() == 0 && status.st_uid != 0 &&
      (setegid(status.st_gid) != 0 || seteuid(status.st_uid) != 0)) {
    throw_last_error("cannot act as the owner of " + printable(existing.native()));
  }
}

}  // namespace covey::os
