#include "core/os/system.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <ctime>
#include <system_error>

#include "core/base/text.hpp"

namespace covey::os {

using std::chrono::duration_cast;

Instant now() {
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return Instant{std::chrono::seconds{time.tv_sec} +
                 duration_cast<Duration>(std::chrono::nanoseconds{time.tv_nsec})};
}

WallTime wall_time() {
  const auto since_1970 = std::chrono::system_clock::now().time_since_epoch();
  return WallTime{duration_cast<Milliseconds>(since_1970).count()};
}

std::uint64_t random_bits() {
  std::uint64_t bits = 0;
  if (getentropy(&bits, sizeof bits) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot get random bytes");
  }
  return bits;
}

std::string process_name(pid_t process) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return text("{}:{}", host.data(), process);
}

}  // namespace covey::os
