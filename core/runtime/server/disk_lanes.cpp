#include "core/runtime/server/disk_lanes.hpp"

#include <exception>

#include "core/os/signals.hpp"
#include "core/os/system.hpp"

namespace covey::runtime {

net::asio::thread_pool& DiskLanes::thread_of(server::DiskLane lane) {
  std::optional<net::asio::thread_pool>& thread = lanes_.at(raw(lane));
  if (!thread) {
    const os::SignalsBlocked blocked;
    thread.emplace(1);
  }
  return *thread;
}

void DiskLanes::submit(server::DiskJob job) {
  net::asio::thread_pool& lane = thread_of(job.lane);
  net::asio::post(lane, [this, job = std::move(job)]() mutable {
    if (failed_) {
      return;  // This job depends on the one that failed.
    }
    try {
      job.work();
    } catch (...) {
      failed_ = true;
      net::asio::post(loop_.io(),
                      [error = std::current_exception()] { std::rethrow_exception(error); });
      return;
    }
    // The work is destroyed here, because closing a removed file can take as long as a write.
    job.work = nullptr;
    if (job.releases_memory) {
      os::release_free_memory();
    }
    if (job.done) {
      net::asio::post(loop_.io(), [this, done = std::move(job.done)] {
        loop_.turn();
        done();
      });
    }
  });
}

}  // namespace covey::runtime
