#include "core/os/permissions.hpp"

#include <sys/stat.h>

#include <fstream>
#include <string>

namespace covey::os {
namespace {

// umask() reads the mask only by changing it, which would affect other threads.
mode_t current_umask() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (mode_t mask = 0; word == "Umask:" && status >> std::oct >> mask) {
      return mask;
    }
  }
  return S_IRWXG | S_IRWXO;
}

}  // namespace

bool is_shared_with_group(const std::filesystem::path& directory) {
  constexpr mode_t kForGroup = S_ISGID | S_IRWXG;
  struct stat status{};
  return stat(directory.c_str(), &status) == 0 && (status.st_mode & kForGroup) == kForGroup &&
         (current_umask() & S_IRWXG) == 0;
}

}  // namespace covey::os
