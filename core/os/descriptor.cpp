#include "core/os/descriptor.hpp"

#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <system_error>
#include <vector>

namespace covey::os {

Descriptor::~Descriptor() {
  if (number_ >= 0) {
    close(number_);
  }
}

void wait_for_input(std::span<const int> descriptors, std::optional<Milliseconds> timeout) {
  std::vector<pollfd> watched;
  for (const int descriptor : descriptors) {
    watched.push_back({.fd = descriptor, .events = POLLIN});
  }
  poll(watched.data(), watched.size(), timeout ? static_cast<int>(timeout->count()) : -1);
}

int descriptor_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<int>(std::min<rlim_t>(limit.rlim_cur, INT_MAX));
}

void raise_descriptor_limit() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

std::string last_error() {
  return std::generic_category().message(errno);
}

void throw_last_error(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

}  // namespace covey::os
