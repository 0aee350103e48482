#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "core/admin/server_info.hpp"

namespace covey::runtime {

// Measures open descriptors and disk usage every two seconds. That is slow with many sockets or a
// stalled disk, so a thread does it, and the loop reads only the latest results.
class ResourceMonitor {
 public:
  struct Directory {
    std::uint64_t bytes = 0;
    admin::DiskSpace space;
  };

  explicit ResourceMonitor(std::vector<std::string> directories);

  [[nodiscard]] std::size_t open_descriptors() const;
  // `name` must be one of the directories that the constructor was given.
  [[nodiscard]] Directory directory(const std::string& name) const;

 private:
  struct Readings {
    std::size_t open_descriptors = 0;
    std::map<std::string, Directory> directories;
  };

  [[nodiscard]] Readings measure() const;
  void keep_measuring(const std::stop_token& stop);

  std::vector<std::string> names_;
  mutable std::mutex mutex_;
  std::condition_variable_any stopping_;
  Readings readings_ = measure();
  std::jthread thread_;
};

}  // namespace covey::runtime
