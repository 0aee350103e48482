#pragma once

#include <array>
#include <atomic>
#include <boost/asio/thread_pool.hpp>
#include <optional>

#include "core/runtime/server/loop.hpp"

namespace covey::runtime {

// Runs the replica's disk jobs, with a thread for each lane that has had one. A job that throws
// stops the loop with that exception. The destructor waits for the running jobs and drops the rest.
class DiskLanes {
 public:
  explicit DiskLanes(Loop& loop) : loop_(loop) {}

  void submit(server::DiskJob job);

 private:
  net::asio::thread_pool& thread_of(server::DiskLane lane);

  Loop& loop_;
  std::atomic<bool> failed_ = false;
  std::array<std::optional<net::asio::thread_pool>, server::kDiskLanes> lanes_;
};

}  // namespace covey::runtime
