#include "core/runtime/server/live_subject.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <fstream>

#include "core/runtime/posix.hpp"
#include "core/tree/state.hpp"

namespace covey::runtime {
namespace {

namespace fs = std::filesystem;

// Files come and go meanwhile, so failures only make the figure smaller.
template <typename Measure>
std::uint64_t sum_over(const fs::path& directory, Measure measure) {
  std::uint64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error); entry != end(entry);
       entry.increment(error)) {
    total += measure(*entry);
  }
  return total;
}

}  // namespace

const tree::Tree& LiveSubject::tree() const {
  return replica_.state().tree();
}

admin::Platform LiveSubject::platform() const {
  utsname names{};
  uname(&names);
  return {names.nodename, names.sysname, names.release, names.machine};
}

admin::ProcessUsage LiveSubject::usage() const {
  std::uint64_t mapped_pages = 0;
  std::uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return {std::chrono::duration<std::clock_t, std::ratio<1, CLOCKS_PER_SEC>>(std::clock()),
          resident_pages * static_cast<std::uint64_t>(getpagesize())};
}

std::size_t LiveSubject::open_descriptors() const {
  return sum_over("/proc/self/fd", [](const fs::directory_entry&) { return 1; });
}

std::size_t LiveSubject::descriptor_limit() const {
  return runtime::descriptor_limit();
}

std::uint64_t LiveSubject::directory_bytes(const std::string& directory) const {
  return sum_over(directory, [](const fs::directory_entry& entry) {
    std::error_code error;
    const std::uintmax_t size = entry.file_size(error);
    return error ? 0 : size;
  });
}

admin::DiskSpace LiveSubject::disk_space(const std::string& directory) const {
  std::error_code error;
  const fs::space_info space = fs::space(directory, error);
  return error ? admin::DiskSpace{} : admin::DiskSpace{space.available, space.capacity};
}

}  // namespace covey::runtime
