#include "core/runtime/server/resource_monitor.hpp"

#include <filesystem>
#include <utility>

#include "core/os/signals.hpp"

namespace covey::runtime {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds kInterval{2};

// Files may vanish during the walk, so an error only makes the sum smaller.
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

std::uint64_t size_of(const fs::directory_entry& entry) {
  std::error_code error;
  const std::uintmax_t size = entry.file_size(error);
  return error ? 0 : size;
}

admin::DiskSpace space_for(const fs::path& directory) {
  std::error_code error;
  const fs::space_info space = fs::space(directory, error);
  return error ? admin::DiskSpace{} : admin::DiskSpace{space.available, space.capacity};
}

}  // namespace

ResourceMonitor::ResourceMonitor(std::vector<std::string> directories)
    : names_(std::move(directories)) {
  thread_ = os::start_thread_without_signals(
      [this](const std::stop_token& stop) { keep_measuring(stop); });
}

std::size_t ResourceMonitor::open_descriptors() const {
  const std::scoped_lock lock(mutex_);
  return readings_.open_descriptors;
}

ResourceMonitor::Directory ResourceMonitor::directory(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  return readings_.directories.at(name);
}

ResourceMonitor::Readings ResourceMonitor::measure() const {
  Readings readings{sum_over("/proc/self/fd", [](const fs::directory_entry&) { return 1; })};
  for (const std::string& name : names_) {
    readings.directories[name] = {sum_over(name, size_of), space_for(name)};
  }
  return readings;
}

void ResourceMonitor::keep_measuring(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stopping_.wait_for(lock, stop, kInterval, [&stop] { return stop.stop_requested(); })) {
    lock.unlock();
    Readings fresh = measure();
    lock.lock();
    readings_ = std::move(fresh);
  }
}

}  // namespace covey::runtime
